import type { IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { Panel, type Widget } from "@lumino/widgets";

import type { Connection } from "./Connection";
import type { LiveModels, WidgetModel } from "./LiveModels";
import { ServedRun, type RunMark } from "./ServedRun";

export const VIEW_MIME_TYPE = "application/vnd.branchflow.view+json";
export const WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json";
const STATIC_MIME_TYPES = ["text/html", "text/plain"];

/** The run that an output stands for while its cell waits. */
export function runOf(data: Readonly<Record<string, unknown>>): RunMark | undefined {
  return (data[VIEW_MIME_TYPE] as { run?: RunMark } | undefined)?.run;
}

/** One output: its widget while the kernel has it, and otherwise the HTML that was saved beside it. */
export class OutputRenderer extends Panel implements IRenderMime.IRenderer {
  private output: IRenderMime.IMimeModel | null = null;
  /** The widget model on the screen. Null for the static form, and undefined before either. */
  private shown: WidgetModel | null | undefined;
  private work = Promise.resolve();

  constructor(
    private readonly models: LiveModels,
    private readonly rendermime: IRenderMimeRegistry,
    private readonly connection: Connection,
  ) {
    super();
    this.addClass("bf-Output");
    models.changed.connect(() => void this.refresh(), this);
  }

  renderModel(output: IRenderMime.IMimeModel): Promise<void> {
    this.output = output;
    this.shown = undefined;
    return this.refresh();
  }

  /** Refreshes take turns, so that a slow one cannot replace the work of a later one. */
  private refresh(): Promise<void> {
    const next = () => this.draw();
    this.work = this.work.then(next, next);
    return this.work;
  }

  private async draw(): Promise<void> {
    const output = this.output;
    if (!output) {
      return;
    }
    const reference = output.data[WIDGET_MIME_TYPE] as { model_id: string } | undefined;
    const model = reference ? await this.models.find(reference.model_id) : null;
    if (model === this.shown) {
      return;
    }
    const content = model
      ? (await model.widget_manager.create_view(model)).luminoWidget
      : ((await this.renderRun(output)) ?? (await this.renderStatic(output)));
    if (this.isDisposed) {
      content?.dispose();
      return;
    }
    this.shown = model;
    for (const previous of [...this.widgets]) {
      previous.dispose();
    }
    if (content) {
      this.addWidget(content);
    }
  }

  private async renderRun({ data }: IRenderMime.IMimeModel): Promise<Widget | null> {
    const run = runOf(data);
    return run && !(WIDGET_MIME_TYPE in data) ? ServedRun.of(this.connection.client, run) : null;
  }

  private async renderStatic(output: IRenderMime.IMimeModel): Promise<Widget | null> {
    const mimeType = STATIC_MIME_TYPES.find((candidate) => candidate in output.data);
    if (!mimeType) {
      return null;
    }
    const renderer = this.rendermime.createRenderer(mimeType);
    await renderer.renderModel(output);
    return renderer;
  }
}
