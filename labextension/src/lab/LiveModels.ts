import { CommsOverSubshells, type Kernel } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";
import type { Widget } from "@lumino/widgets";

import { BRIDGE_OPENED, type BridgeOpened } from "../notebook/announcement";

/** JupyterLab's comms have this promise, though their interface leaves it out. */
type Comm = Kernel.IComm & { readonly subshellStarted?: Promise<void> };

/** The parts of ipywidgets that are used here. */
export interface WidgetModel {
  readonly comm_live: boolean;
  readonly comm?: { readonly jsServicesComm?: Comm; on_msg(handler: (message: unknown) => void): void };
  readonly widget_manager: WidgetManager;
  send(message: object): void;
  on(event: "comm_live_update" | "destroy", listener: () => void): void;
}

interface WidgetManager {
  has_model(id: string): boolean;
  get_model(id: string): Promise<WidgetModel>;
  create_view(model: WidgetModel): Promise<{ readonly luminoWidget: Widget }>;
}

/** A kernel without subshells never reports that one has started. */
const SUBSHELL_PATIENCE_MS = 1000;

/**
 * Knows which of our widgets have a kernel behind them.
 *
 * ipywidgets can only be asked to show a widget, and answers "model not found" on the screen when it has
 * none. So each kernel's bridge announces itself, and its widget manager is asked directly.
 */
export class LiveModels {
  readonly changed = new Signal<this, void>(this);
  private readonly bridges = new Set<WidgetModel>();

  constructor() {
    window.addEventListener(BRIDGE_OPENED, (event) => {
      void this.add((event as CustomEvent<BridgeOpened>).detail);
    });
  }

  async find(id: string): Promise<WidgetModel | null> {
    for (const { widget_manager: manager } of this.bridges) {
      const model = manager.has_model(id) ? await manager.get_model(id) : null;
      if (model?.comm_live) {
        keepListening(model);
        return model;
      }
    }
    return null;
  }

  private async add({ id, manager }: BridgeOpened): Promise<void> {
    const bridge = await (manager as WidgetManager).get_model(id);
    if (!bridge.comm_live) {
      return; // It was restored from a saved notebook.
    }
    keepListening(bridge);
    await moveToSubshell(bridge);
    const remove = () => {
      this.bridges.delete(bridge);
      // ipywidgets marks a kernel's models dead one by one, and listeners must see the end of that.
      setTimeout(() => this.changed.emit());
    };
    bridge.on("destroy", remove);
    bridge.on("comm_live_update", remove);
    this.bridges.add(bridge);
    this.changed.emit();
  }
}

/**
 * anywidget drops, for good, every message to a model whose module took over two seconds to load, as it can
 * on a busy machine. So the messages go straight to the handler that its models inherit from ipywidgets.
 */
function keepListening(model: WidgetModel): void {
  const inherited = Object.getPrototypeOf(Object.getPrototypeOf(model)) as {
    _handle_comm_msg(message: unknown): void;
  };
  model.comm?.on_msg(inherited._handle_comm_msg.bind(model));
}

/**
 * Lets grids page and runs be cancelled while a cell executes. JupyterLab leaves this off for widgets in
 * general, whose handlers may not be thread-safe. Ours is, and no other comm is affected.
 */
async function moveToSubshell(bridge: WidgetModel): Promise<void> {
  const comm = bridge.comm?.jsServicesComm;
  if (comm?.commsOverSubshells !== CommsOverSubshells.Disabled) {
    return;
  }
  comm.commsOverSubshells = CommsOverSubshells.PerComm;
  await Promise.race([
    // Opening a subshell makes a busy kernel look idle, which the bridge corrects on any message.
    comm.subshellStarted?.then(() => bridge.send({})),
    new Promise((resolve) => setTimeout(resolve, SUBSHELL_PATIENCE_MS)),
  ]);
}
