import type { INotebookTracker, NotebookPanel } from "@jupyterlab/notebook";
import type { Kernel, KernelMessage } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";

import type { BranchRef } from "../api/types";

const MIME_TYPE = "application/vnd.branchflow.branch+json";
/** Does nothing in a kernel that has not loaded Branchflow, and leaves no name behind. */
const ASK = `if hasattr(get_ipython(), "branchflow"): __import__("branchflow_jupyter.magics.whereabouts", fromlist=["announce"]).announce(get_ipython().branchflow)`;

export interface Whereabouts {
  readonly on: BranchRef | null;
  /** Whether the notebook has deleted its branch. */
  readonly gone: boolean;
}

/** Which branch each notebook is on, as `magics/whereabouts.py` announces it. */
export class NotebookBranches {
  readonly changed = new Signal<this, void>(this);
  private readonly known = new WeakMap<NotebookPanel, Whereabouts | undefined>();

  constructor(notebooks: INotebookTracker) {
    notebooks.forEach((panel) => this.follow(panel));
    notebooks.widgetAdded.connect((_, panel) => this.follow(panel));
  }

  of(panel: NotebookPanel): Whereabouts | undefined {
    return this.known.get(panel);
  }

  private follow(panel: NotebookPanel): void {
    const context = panel.sessionContext;
    const set = (whereabouts?: Whereabouts) => {
      this.known.set(panel, whereabouts);
      this.changed.emit();
    };
    const ask = () => {
      const kernel = context.session?.kernel;
      // A kernel that goes away while it is asked has no branch to tell.
      void (kernel && askAgain(kernel).catch(() => undefined));
    };
    context.iopubMessage.connect((_, message) => {
      if (message.header.msg_type === "update_display_data") {
        const told = (message as KernelMessage.IUpdateDisplayDataMsg).content.data[MIME_TYPE];
        if (told) {
          set(told as unknown as Whereabouts);
        }
      }
    });
    context.statusChanged.connect(
      (_, status) => ["restarting", "autorestarting", "dead"].includes(status) && set(),
    );
    context.kernelChanged.connect(() => set());
    // After a reload or a lost connection, the kernel may have moved without this page hearing of it.
    context.connectionStatusChanged.connect((_, status) => status === "connected" && ask());
    if (context.session?.kernel?.connectionStatus === "connected") {
      ask();
    }
  }
}

async function askAgain(kernel: Kernel.IKernelConnection): Promise<void> {
  if ((await kernel.info).language_info.name === "python") {
    await kernel.requestExecute({ code: ASK, silent: true, store_history: false, stop_on_error: false }).done;
  }
}
