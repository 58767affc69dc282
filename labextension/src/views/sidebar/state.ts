import type { BranchInfo, BranchRef } from "../../api/types";
import type { IconName } from "../Icon";
import { PAGE, Unsaved } from "../unsaved";

export const TABS = [
  "Branches",
  "Variables",
  "Tests and shared code",
  "Cluster and schedule",
  "Alerts",
  "Versions",
  "Executions",
  "Requests",
  "Library",
] as const;

export const TAB_ICONS: Record<(typeof TABS)[number], IconName> = {
  Branches: "branch",
  Variables: "variable",
  "Tests and shared code": "test",
  "Cluster and schedule": "cluster",
  Alerts: "bell",
  Versions: "clock",
  Executions: "play",
  Requests: "request",
  Library: "library",
};

/** A form that is open at the top of the sidebar. */
export type Task = "dataflow" | "branch" | "deploy" | "transformation" | "user";

/** The host keeps this, so that its commands can change it and a reload can bring it back. */
export interface SidebarState {
  readonly on: BranchRef | null;
  readonly tab: (typeof TABS)[number];
  readonly task: Task | null;
}

/** The unsaved work in the sidebar's forms. */
export class SidebarWork {
  readonly task = new Unsaved();
  readonly tab = new Unsaved();

  constructor() {
    PAGE.hold(this.task);
    PAGE.hold(this.tab);
  }

  /** That of the forms which going from one state to the other takes away. */
  lostBetween(before: SidebarState, after: SidebarState): Unsaved {
    const moved = before.on?.dataflow !== after.on?.dataflow || before.on?.branch !== after.on?.branch;
    const lost = new Unsaved();
    for (const part of ["task", "tab"] as const) {
      if (moved || before[part] !== after[part]) {
        lost.hold(this[part]);
      }
    }
    return lost;
  }
}

export function refOf({ dataflow, name }: BranchInfo): BranchRef {
  return { dataflow, branch: name };
}
