import type { ILayoutRestorer, JupyterFrontEnd } from "@jupyterlab/application";
import { WidgetTracker } from "@jupyterlab/apputils";

import type { Navigation } from "../views/navigation";
import type { Address } from "../views/screens";
import type { Connection } from "./Connection";
import { keyOf, ScreenPanel } from "./ScreenPanel";

const OPEN = "branchflow:open";
/** These may have become something else, and opening a request counts as looking at it, so asking again loads them again. */
const MOMENTARY = ["update", "submit", "request"];

/** Opens screens as panels, one for each address, and brings them back after a reload. */
export function addPanels(
  app: JupyterFrontEnd,
  restorer: ILayoutRestorer | null,
  connection: Connection,
  openCell: Navigation["openCell"],
): Navigation {
  const tracker = new WidgetTracker<ScreenPanel>({ namespace: "branchflow" });
  const navigation: Navigation = { open: (address) => show(address, true), openCell };

  function show(address: Address, asked: boolean): void {
    const known = tracker.find((each) => keyOf(each.address) === keyOf(address));
    const panel = known ?? new ScreenPanel(address, connection, navigation);
    if (!known) {
      void tracker.add(panel);
      app.shell.add(panel, "main", { activate: asked });
    }
    if (!known || MOMENTARY.includes(address.view)) {
      panel.load({ asked });
    }
    if (asked) {
      app.shell.activateById(panel.id);
    }
  }

  app.commands.addCommand(OPEN, {
    label: "Open a Branchflow Screen",
    describedBy: {
      args: { type: "object", properties: { address: { type: "object" }, restored: { type: "boolean" } } },
    },
    execute: ({ address, restored }) => show(address as unknown as Address, !restored),
  });
  void restorer?.restore(tracker, {
    command: OPEN,
    args: ({ address }) => ({ address: address as never, restored: true }),
    name: ({ id }) => id,
  });
  return navigation;
}
