/** The module of the one hidden widget per kernel, which holds the views' code and carries their calls. */

import type { Editors, LoadEditors } from "../views/code/editors";
import { showScreen } from "../views/screens";
import { askForCell, BRIDGE_OPENED, type BridgeOpened } from "./announcement";
import type { BridgeExports, BridgeState, Model } from "./anywidget";
import { CommCalls } from "./CommCalls";

/** Fetches CodeMirror from the kernel, the first time that a view shows code. */
function editorsFrom(calls: CommCalls): LoadEditors {
  let loading: Promise<Editors> | undefined;
  const load = async () => {
    const url = URL.createObjectURL(new Blob([await calls.editorCode()], { type: "text/javascript" }));
    try {
      return ((await import(url)) as { editors: Editors }).editors;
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
    const loadEditors = editorsFrom(calls);
    signal.addEventListener("abort", () => calls.close());

    const detail: BridgeOpened = { id: model.get("id"), manager: model.widget_manager };
    window.dispatchEvent(new CustomEvent(BRIDGE_OPENED, { detail }));

    return {
      mount(view, el) {
        const host = {
          client: calls.client(view.get("project")),
          loadEditors,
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
