/** The window event by which a kernel's bridge makes itself known to the Lab extension, if there is one. */
export const BRIDGE_OPENED = "branchflow:bridge-opened";

export interface BridgeOpened {
  /** The bridge's widget model id. */
  readonly id: string;
  readonly manager: unknown;
}
