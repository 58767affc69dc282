import type { Client } from "../../api/client";
import type { BranchInfo, BranchRef } from "../../api/types";

export interface SqlAddress {
  readonly on: BranchRef;
  /** What its first text selects from. */
  readonly dataset?: string;
}

export interface SqlStart extends SqlAddress {
  readonly branch: BranchInfo;
  readonly sql: string;
}

export async function openSql(client: Client, at: SqlAddress): Promise<SqlStart> {
  const { on, dataset } = at;
  const [branch, sql] = await Promise.all([
    client.call("branch.get", { on }),
    dataset ? selectFrom(client, on, dataset) : "",
  ]);
  return { ...at, branch, sql };
}

/** Completion knows whether a name needs its quotes. */
async function selectFrom(client: Client, on: BranchRef, dataset: string): Promise<string> {
  const { options } = await client.call("names.sql", { on, before: "from " });
  const spelled = options.find(({ text }) => text.replaceAll('"', "") === dataset);
  return `select * from ${spelled?.text ?? `"${dataset}"`}`;
}
