import type { BranchRef } from "../api/types";

/** The window event by which a kernel's bridge makes itself known to the Lab extension, if there is one. */
export const BRIDGE_OPENED = "branchflow:bridge-opened";

export interface BridgeOpened {
  /** The bridge's widget model id. */
  readonly id: string;
  readonly manager: unknown;
}

/** The window event by which a widget asks the Lab extension for a cell. Cancelling it means that it is done. */
export const CELL_WANTED = "branchflow:cell-wanted";

export interface CellWanted {
  readonly on: BranchRef;
  readonly source: string;
}

export function askForCell(on: BranchRef, source: string): boolean {
  const detail: CellWanted = { on, source };
  return !window.dispatchEvent(new CustomEvent(CELL_WANTED, { detail, cancelable: true }));
}
