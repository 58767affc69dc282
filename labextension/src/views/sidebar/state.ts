import type { BranchInfo, BranchRef } from "../../api/types";

export const TABS = [
  "Branches",
  "Variables",
  "Cluster and schedule",
  "Versions",
  "Executions",
  "Requests",
  "Library",
] as const;

/** A form that is open at the top of the sidebar. */
export type Task = "dataflow" | "branch" | "deploy" | "transformation" | "user";

/** The host keeps this, so that its commands can change it and a reload can bring it back. */
export interface SidebarState {
  readonly on: BranchRef | null;
  readonly tab: (typeof TABS)[number];
  readonly task: Task | null;
}

export function refOf({ dataflow, name }: BranchInfo): BranchRef {
  return { dataflow, branch: name };
}
