import type { Args, Client } from "../../api/client";
import type { DiffInfo } from "../../api/types";

/** Two branches' rows, or the target's before and after a request's approval. */
export type DiffAddress = Args<"diff.dataset"> | Args<"diff.rehearsal">;

/** A diff, with the question that gave it, so that it can be asked again with another key or tolerance. */
export interface Comparison {
  readonly at: DiffAddress;
  readonly info: DiffInfo;
}

export function compare(client: Client, address: DiffAddress): Promise<DiffInfo> {
  const at = { ...address, reuse: true };
  return "id" in at ? client.call("diff.rehearsal", at) : client.call("diff.dataset", at);
}

export interface Sides {
  readonly before: string;
  readonly after: string;
}

/** Inherited rows come from main, but stand for the branch that was asked. */
export function sidesOf({ at, info: { before, after } }: Comparison): Sides {
  return "id" in at
    ? { before: before.branch, after: "approval" }
    : { before: at.against ?? before.branch, after: after.inherited ? at.on.branch : after.branch };
}
