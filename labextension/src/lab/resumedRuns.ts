/**
 * A reload cuts a cell off from its kernel's messages, and a busy kernel gives no widgets back.
 * So a cell that was waiting for a run gets an output which follows that run through the server.
 */

import { isCodeCellModel, type ICodeCellModel } from "@jupyterlab/cells";
import { PageConfig } from "@jupyterlab/coreutils";
import type { IDisplayData } from "@jupyterlab/nbformat";
import type { INotebookTracker, NotebookPanel } from "@jupyterlab/notebook";

import { runOf, WIDGET_MIME_TYPE } from "./OutputRenderer";

const keyOf = (panel: NotebookPanel) => `branchflow:runs:${PageConfig.getBaseUrl()}:${panel.context.path}`;

function codeCells({ model }: NotebookPanel) {
  return [...(model?.cells ?? [])].filter(isCodeCellModel);
}

/** The output of the run that a cell is waiting for, less its widget, and where it stands among the others. */
function waitedFor({ outputs }: ICodeCellModel): { output: IDisplayData; index: number } | undefined {
  for (let index = outputs.length - 1; index >= 0; index--) {
    const { data } = outputs.get(index);
    if (runOf(data)) {
      const rest = Object.entries(data).filter(([type]) => type !== WIDGET_MIME_TYPE);
      const output = { output_type: "display_data", data: Object.fromEntries(rest), metadata: {} };
      return { output: output as IDisplayData, index };
    }
  }
  return undefined;
}

/** The notebook's file may be older than the run, so the tab keeps which cell was waiting for which. */
function remember(panel: NotebookPanel): void {
  const waiting = codeCells(panel).flatMap((cell) => {
    const found = waitedFor(cell);
    return found ? [[cell.id, found.output] as const] : [];
  });
  if (waiting.length > 0) {
    sessionStorage.setItem(keyOf(panel), JSON.stringify(Object.fromEntries(waiting)));
  }
}

function resume(panel: NotebookPanel): void {
  const remembered = JSON.parse(sessionStorage.getItem(keyOf(panel)) ?? "{}") as Partial<
    Record<string, IDisplayData>
  >;
  sessionStorage.removeItem(keyOf(panel));
  for (const cell of codeCells(panel)) {
    const [saved, latest] = [waitedFor(cell), remembered[cell.id]];
    if (latest && runOf(latest.data)?.id !== (saved && runOf(saved.output.data)?.id)) {
      // What the file has is from an earlier execution.
      cell.outputs.clear();
      cell.trusted = true;
      cell.outputs.add(latest);
    } else if (saved && WIDGET_MIME_TYPE in cell.outputs.get(saved.index).data) {
      cell.outputs.set(saved.index, saved.output);
    }
  }
}

export function resumeRuns(notebooks: INotebookTracker): void {
  const watch = (panel: NotebookPanel) => void panel.context.ready.then(() => resume(panel));
  notebooks.forEach(watch);
  notebooks.widgetAdded.connect((_, panel) => watch(panel));
  window.addEventListener("pagehide", () => notebooks.forEach(remember));
}
