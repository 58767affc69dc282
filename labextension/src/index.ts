import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette } from "@jupyterlab/apputils";
import {
  EditorExtensionRegistry,
  IEditorExtensionRegistry,
  IEditorLanguageRegistry,
} from "@jupyterlab/codemirror";
import { ILauncher } from "@jupyterlab/launcher";
import { INotebookTracker } from "@jupyterlab/notebook";
import { IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { IStatusBar } from "@jupyterlab/statusbar";

import { BranchStatus } from "./lab/BranchStatus";
import { cellOpener } from "./lab/cells";
import { addCommands, TOUR_COMMAND } from "./lab/commands";
import { Connection } from "./lab/Connection";
import { magicHighlighting } from "./lab/highlighting";
import { followLink } from "./lab/links";
import { LiveModels } from "./lab/LiveModels";
import { Memory } from "./lab/Memory";
import { NotebookBranches } from "./lab/NotebookBranches";
import { OutputRenderer, VIEW_MIME_TYPE } from "./lab/OutputRenderer";
import { addPanels } from "./lab/panels";
import { resumeRuns } from "./lab/resumedRuns";
import { SidebarPanel } from "./lab/SidebarPanel";
import { CELL_WANTED, type CellWanted } from "./notebook/announcement";
import type { SidebarState } from "./views/sidebar/state";

/** Lower ranks win, and ipywidgets' own renderer has -10. */
const RANK = -20;

let shared: Connection | undefined;

function connectionOf(app: JupyterFrontEnd): Connection {
  return (shared ??= new Connection(app.serviceManager.serverSettings));
}

const outputs: JupyterFrontEndPlugin<void> = {
  id: "branchflow-jupyter:outputs",
  description:
    "Shows Branchflow's outputs as widgets while their kernel lives, and as plain HTML after that.",
  autoStart: true,
  requires: [IRenderMimeRegistry],
  activate(app, rendermime: IRenderMimeRegistry) {
    const models = new LiveModels();
    rendermime.addFactory(
      {
        safe: false,
        mimeTypes: [VIEW_MIME_TYPE],
        createRenderer: () => new OutputRenderer(models, rendermime, connectionOf(app)),
      },
      RANK,
    );
  },
};

const workbench: JupyterFrontEndPlugin<void> = {
  id: "branchflow-jupyter:workbench",
  description: "Adds Branchflow's sidebar, panels, commands and status bar item.",
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ILayoutRestorer, ICommandPalette, ILauncher, IStatusBar],
  activate(
    app,
    notebooks: INotebookTracker,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null,
    statusBar: IStatusBar | null,
  ) {
    const { serverSettings } = app.serviceManager;
    const connection = connectionOf(app);
    resumeRuns(notebooks);
    const branches = new NotebookBranches(notebooks);
    const navigation = addPanels(app, restorer, connection, cellOpener(app, notebooks, branches));
    followLink(app, navigation);
    window.addEventListener(CELL_WANTED, (event) => {
      const { on, source } = (event as CustomEvent<CellWanted>).detail;
      event.preventDefault();
      navigation.openCell(on, source);
    });

    const memory = new Memory<SidebarState>(serverSettings, "sidebar", {
      on: null,
      tab: "Branches",
      task: null,
    });
    const sidebar = new SidebarPanel(
      connection,
      navigation,
      memory,
      () => void app.commands.execute(TOUR_COMMAND),
    );
    app.shell.add(sidebar, "left", { rank: 250 });
    restorer?.add(sidebar, sidebar.id);
    addCommands(app, { sidebar, connection, navigation, palette, launcher });

    const item = new BranchStatus(app.shell, branches, connection, (on) => {
      sidebar.change({ on, task: null });
      app.shell.activateById(sidebar.id);
    });
    statusBar?.registerStatusItem("branchflow-jupyter:branch", { item, align: "left", rank: 2 });
  },
};

const highlighting: JupyterFrontEndPlugin<void> = {
  id: "branchflow-jupyter:highlighting",
  description: "Highlights SQL and YAML in Branchflow's cell magics.",
  autoStart: true,
  requires: [IEditorExtensionRegistry, IEditorLanguageRegistry],
  activate(_app, extensions: IEditorExtensionRegistry, languages: IEditorLanguageRegistry) {
    extensions.addExtension({
      name: "branchflow-jupyter:magics",
      factory: ({ inline }) =>
        inline ? EditorExtensionRegistry.createImmutableExtension(magicHighlighting(languages)) : null,
    });
  },
};

export default [outputs, workbench, highlighting];
