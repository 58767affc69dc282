import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import { IRenderMimeRegistry } from "@jupyterlab/rendermime";

import { LiveModels } from "./lab/LiveModels";
import { OutputRenderer, VIEW_MIME_TYPE } from "./lab/OutputRenderer";

/** Lower ranks win, and ipywidgets' own renderer has -10. */
const RANK = -20;

const outputs: JupyterFrontEndPlugin<void> = {
  id: "branchflow-jupyter:outputs",
  description:
    "Shows Branchflow's outputs as widgets while their kernel lives, and as plain HTML after that.",
  autoStart: true,
  requires: [IRenderMimeRegistry],
  activate(_app, rendermime: IRenderMimeRegistry) {
    const models = new LiveModels();
    rendermime.addFactory(
      {
        safe: false,
        mimeTypes: [VIEW_MIME_TYPE],
        createRenderer: () => new OutputRenderer(models, rendermime),
      },
      RANK,
    );
  },
};

export default [outputs];
