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

  /** A panel that has followed a rename keeps its id, by which the saved layout knows it. */
  function newId(address: Address): string {
    let id = `branchflow-${encodeURIComponent(keyOf(address))}`;
    while (tracker.find((each) => each.id === id)) {
      id += "-";
    }
    return id;
  }

  function show(address: Address, asked: boolean, id?: string): void {
    const known = tracker.find((each) => keyOf(each.address) === keyOf(address));
    const panel =
      known ??
      new ScreenPanel(
        id ?? newId(address),
        address,
        connection,
        navigation,
        (moved) => void tracker.save(moved),
      );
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
      args: {
        type: "object",
        properties: { address: { type: "object" }, restored: { type: "boolean" }, id: { type: "string" } },
      },
    },
    execute: ({ address, restored, id }) =>
      show(address as unknown as Address, !restored, id as string | undefined),
  });
  void restorer?.restore(tracker, {
    command: OPEN,
    args: ({ address, id }) => ({ address: address as never, restored: true, id }),
    name: ({ id }) => id,
  });
  return navigation;
}
