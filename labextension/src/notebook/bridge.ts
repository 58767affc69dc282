/** The module of the one hidden widget per kernel, which holds the views' code and carries their calls. */

import type { Charts } from "../views/chart/charts";
import type { Editors } from "../views/code/editors";
import { showScreen } from "../views/screens";
import { askForCell, BRIDGE_OPENED, type BridgeOpened } from "./announcement";
import type { BridgeExports, BridgeState, Model } from "./anywidget";
import { CommCalls } from "./CommCalls";

/** Fetches a library from the kernel, the first time that a view needs it. */
function libraryFrom<T>(calls: CommCalls, name: string): () => Promise<T> {
  let loading: Promise<T> | undefined;
  const load = async () => {
    const url = URL.createObjectURL(new Blob([await calls.libraryCode(name)], { type: "text/javascript" }));
    try {
      return (await import(url)) as T;
    } finally {
      URL.revokeObjectURL(url);
    }
  };
  return () =>
    (loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    }));
}

export default {
  initialize({ model, signal }: { model: Model<BridgeState>; signal: AbortSignal }): BridgeExports {
    const calls = new CommCalls(model);
    const editor = libraryFrom<{ editors: Editors }>(calls, "editor");
    const chart = libraryFrom<{ charts: Charts }>(calls, "chart");
    const loadEditors = async () => (await editor()).editors;
    const loadCharts = async () => (await chart()).charts;
    signal.addEventListener("abort", () => calls.close());

    const detail: BridgeOpened = { id: model.get("id"), manager: model.widget_manager };
    window.dispatchEvent(new CustomEvent(BRIDGE_OPENED, { detail }));

    return {
      mount(view, el) {
        const host = {
          client: calls.client(view.get("project")),
          loadEditors,
          loadCharts,
          openCell: askForCell,
          inCell: true,
        };
        const draw = () => showScreen(el, host, { ...view.get("content"), pushed: view.get("pushed") });
        view.on("change:content", draw);
        draw();
        return () => showScreen(el, host, null);
      },
    };
  },
};
