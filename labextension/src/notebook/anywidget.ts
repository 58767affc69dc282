/** The parts of anywidget's front-end interface that are used here, and the state of our two widgets. */

import type { Address, Given } from "../views/screens";

export interface Model<State> {
  readonly widget_manager: unknown;
  get<Key extends keyof State>(key: Key): State[Key];
  on(event: string, listener: (message: never) => void): void;
  send(message: unknown): void;
}

export interface ViewState {
  /** A reference to the kernel's bridge. */
  readonly bridge: string;
  /** Which of the kernel's projects answers this view's calls. */
  readonly project: number;
  readonly content: Address | Given;
  /** Whether the kernel keeps `content` up to date, so that the view need not ask. */
  readonly pushed: boolean;
}

export interface BridgeState {
  readonly id: string;
}

export interface BridgeExports {
  /** Shows a view in `el`, and returns the function that removes it. */
  mount(model: Model<ViewState>, el: HTMLElement): () => void;
}

export interface Host {
  getWidget(reference: string): Promise<{ readonly exports: BridgeExports }>;
}
