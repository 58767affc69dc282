import type { Message } from "@lumino/messaging";
import { Widget } from "@lumino/widgets";

import type { IconName } from "../views/Icon";
import type { Navigation } from "../views/navigation";
import { showScreen, titleOf, unsavedIn, type Address, type ScreenName } from "../views/screens";
import { KINDS } from "../views/sharedCode/kinds";
import type { Connection } from "./Connection";
import { labIcon } from "./icons";
import { LIBRARIES } from "./libraries";

const ICONS: Record<ScreenName, IconName> = {
  dataset: "table",
  query: "table",
  sql: "query",
  run: "play",
  log: "play",
  problem: "play",
  submit: "request",
  request: "request",
  update: "down",
  diff: "diff",
  "branch-diff": "diff",
  graph: "graph",
  code: "code",
  shared: "code",
  tests: "test",
  import: "upload",
  version: "clock",
};

/** What makes two addresses the same panel. */
export function keyOf({ view, at }: Address): string {
  const { on, ...rest } = at as { on?: { dataflow: string; branch: string } };
  const own = Object.entries(rest).filter(([name]) => name !== "language" && name !== "seen");
  return JSON.stringify([view, on?.dataflow, on?.branch, own.sort()]);
}

/** A screen in the main area. It stays on its branch, whichever is chosen elsewhere, and follows a rename. */
export class ScreenPanel extends Widget {
  constructor(
    id: string,
    public address: Address,
    private readonly connection: Connection,
    private readonly navigation: Navigation,
    private readonly onMoved: (panel: ScreenPanel) => void,
  ) {
    super();
    this.id = id;
    this.addClass("bf-Panel");
    this.node.tabIndex = -1;
    this.title.label = this.title.caption = titleOf(address);
    this.title.icon = labIcon(address.view === "shared" ? KINDS[address.at.kind].icon : ICONS[address.view]);
    this.title.closable = true;
    connection.replaced.connect(() => this.load({ asked: false }), this);
  }

  /** Only a request that the user has `asked` for counts as their looking at it. */
  load({ asked }: { asked: boolean }): void {
    const { address, connection } = this;
    const host = {
      client: connection.client,
      ...LIBRARIES,
      tall: true,
      onNamed: this.follow,
      ...this.navigation,
    };
    showScreen(this.node, host, null);
    if (address.view === "request") {
      const { id } = address.at;
      showScreen(this.node, host, {
        view: "request",
        at: asked ? { id } : { id, seen: connection.seen(id) },
      });
    } else {
      showScreen(this.node, host, address);
    }
  }

  private readonly follow = (name: string): void => {
    const { view, at } = this.address;
    if ("name" in at && at.name !== name) {
      this.address = { view, at: { ...at, name } } as Address;
      this.title.label = this.title.caption = titleOf(this.address);
      this.onMoved(this);
    }
  };

  override dispose(): void {
    showScreen(this.node, { client: this.connection.client, ...LIBRARIES, ...this.navigation }, null);
    super.dispose();
  }

  protected override onActivateRequest(): void {
    if (!this.node.contains(document.activeElement)) {
      this.node.focus();
    }
  }

  protected override onCloseRequest(message: Message): void {
    unsavedIn(this.node).guard(`The panel “${this.title.label}”`, () => {
      super.onCloseRequest(message);
      this.dispose();
    });
  }
}
