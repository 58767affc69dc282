/** The module of the one hidden widget per kernel, which holds the views' code and carries their calls. */

import { render } from "preact";

import { DatasetView } from "../views/DatasetView";
import { QueryView } from "../views/QueryView";
import { FollowedRunView, RunView } from "../views/RunView";
import { ClientContext } from "../views/useCall";
import { BRIDGE_OPENED, type BridgeOpened } from "./announcement";
import type { BridgeExports, BridgeState, Content, Model } from "./anywidget";
import { CommCalls } from "./CommCalls";

function View({ content, pushed }: { content: Content; pushed: boolean }) {
  switch (content.view) {
    case "dataset":
      return <DatasetView dataset={content.value} />;
    case "query":
      return <QueryView query={content.value} />;
    case "run":
      return pushed ? <RunView run={content.value} /> : <FollowedRunView run={content.value} />;
  }
}

export default {
  initialize({ model, signal }: { model: Model<BridgeState>; signal: AbortSignal }): BridgeExports {
    const calls = new CommCalls(model);
    signal.addEventListener("abort", () => calls.close());

    const detail: BridgeOpened = { id: model.get("id"), manager: model.widget_manager };
    window.dispatchEvent(new CustomEvent(BRIDGE_OPENED, { detail }));

    return {
      mount(view, el) {
        const client = calls.client(view.get("project"));
        const draw = () =>
          render(
            <ClientContext.Provider value={client}>
              <View content={view.get("content")} pushed={view.get("pushed")} />
            </ClientContext.Provider>,
            el,
          );
        view.on("change:content", draw);
        draw();
        return () => render(null, el);
      },
    };
  },
};
