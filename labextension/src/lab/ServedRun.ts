import { Widget } from "@lumino/widgets";

import type { Client } from "../api/client";
import { showScreen, type Host } from "../views/screens";
import { LIBRARIES } from "./libraries";

export interface RunMark {
  readonly id: number;
  /** Tells it from the run of that number in another project, to which the notebook may have been taken. */
  readonly created: string;
}

/** A cell's run as the server has it, for an output that has no widget. */
export class ServedRun extends Widget {
  private readonly host: Host;

  private constructor(client: Client) {
    super();
    this.host = {
      client,
      ...LIBRARIES,
      openCell: () => false,
      inCell: true,
    };
  }

  /** Null if the server has no such run. */
  static async of(client: Client, { id, created }: RunMark): Promise<ServedRun | null> {
    const value = await client.call("run.watch", { id }).catch(() => null);
    if (value?.created !== created) {
      return null;
    }
    const widget = new ServedRun(client);
    showScreen(widget.node, widget.host, { view: "run", value });
    return widget;
  }

  override dispose(): void {
    showScreen(this.node, this.host, null);
    super.dispose();
  }
}
