import type { Client } from "../../api/client";
import type { BranchInfo, BranchRef, CodeInfo } from "../../api/types";
import { argumentsOf, isSet, type Values } from "../options/values";
import { KINDS, type Edit, type SharedKind } from "./kinds";

export interface SharedAddress {
  readonly on: BranchRef;
  readonly kind: SharedKind;
  readonly name: string;
}

/** A test, a check, a macro or a module that is open for editing. */
export interface Shared extends SharedAddress {
  readonly branch: BranchInfo;
  /** Null until it is first saved, and once it is deleted. */
  readonly saved: CodeInfo | null;
  /** What it can be on. */
  readonly guardable: readonly string[];
}

export async function openShared(client: Client, { on, kind, name }: SharedAddress): Promise<Shared> {
  const { guards } = KINDS[kind];
  const [branch, all, names] = await Promise.all([
    client.call("branch.get", { on }),
    client.call(`${kind}.list`, { on }),
    guards && client.call("names", { on }),
  ]);
  const saved = all.find((each) => each.name === name) ?? null;
  return { on, kind, name, branch, saved, guardable: guards && names ? names[guards].toSorted() : [] };
}

/** Only what the author has touched. The rest follows what is saved. */
export interface Draft {
  readonly code?: string;
  readonly options?: Values;
  /** What was saved when it was begun. */
  readonly base: string;
  /** What to know of a text that the service drafted. */
  readonly notes?: readonly string[];
}

export function draftName({ on, kind, name }: SharedAddress): string[] {
  return [kind, on.dataflow, on.branch, name];
}

export function baseOf({ saved }: Shared): string {
  return saved?.cell ?? "";
}

export function optionsOf({ saved }: Shared, draft?: Draft): Values {
  return { ...saved?.options, ...draft?.options };
}

/** Whether options stand in place of its code. A text that was typed is never dropped for them. */
export function isGenerated(shared: Shared, draft?: Draft): boolean {
  const values = optionsOf(shared, draft);
  const instead = KINDS[shared.kind].options.some(({ group, name }) => group && isSet(values[name]));
  return instead && !draft?.code?.trim();
}

export function editOf(shared: Shared, draft?: Draft): Edit {
  const code = isGenerated(shared, draft) ? "" : (draft?.code ?? shared.saved?.code ?? "");
  return { ...argumentsOf(KINDS[shared.kind].options, optionsOf(shared, draft), {}), code };
}
