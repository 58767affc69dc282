import type { JupyterFrontEnd } from "@jupyterlab/application";
import { showErrorMessage } from "@jupyterlab/apputils";
import type { INotebookTracker, NotebookPanel } from "@jupyterlab/notebook";

import type { BranchRef } from "../api/types";
import type { Navigation } from "../views/navigation";
import type { NotebookBranches } from "./NotebookBranches";

function insert({ content, model }: NotebookPanel, at: number, sources: string[]): void {
  model?.sharedModel.insertCells(
    at,
    sources.map((source) => ({ cell_type: "code", source })),
  );
  content.activeCellIndex = at + sources.length - 1;
  void content.scrollToItem(content.activeCellIndex);
}

/** A cell saves to its notebook's branch, so it goes in a notebook that is on that branch, or else in a new one. */
export function cellOpener(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  branches: NotebookBranches,
): Navigation["openCell"] {
  async function open(on: BranchRef, source: string): Promise<void> {
    const suits = (panel: NotebookPanel) => {
      const there = branches.of(panel);
      return there?.on?.dataflow === on.dataflow && there.on.branch === on.branch && !there.gone;
    };
    const { currentWidget: latest } = notebooks;
    const known = latest && suits(latest) ? latest : notebooks.find(suits);
    if (known) {
      app.shell.activateById(known.id);
      insert(known, known.content.activeCellIndex + 1, [source]);
    } else {
      const made = (await app.commands.execute("notebook:create-new", {
        kernelName: app.serviceManager.kernelspecs.specs?.default,
      })) as NotebookPanel;
      await made.context.ready;
      insert(made, 0, [
        `%load_ext branchflow_jupyter\n%dataflow use ${on.dataflow}\n%branch switch ${on.branch}`,
        source,
      ]);
    }
  }
  return (on, source) => {
    open(on, source).catch((error: unknown) =>
      showErrorMessage("The cell could not be opened", String(error)),
    );
    return true;
  };
}
