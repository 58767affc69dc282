import { Widget } from "@lumino/widgets";

import type { Navigation } from "../views/navigation";
import { showSidebar } from "../views/Sidebar";
import { SidebarWork, type SidebarState } from "../views/sidebar/state";
import type { Connection } from "./Connection";
import { labIcon } from "./icons";
import { Inbox } from "./Inbox";
import type { Memory } from "./Memory";

/** Holds the sidebar's state, and puts the inbox's count on its tab. */
export class SidebarPanel extends Widget {
  state: SidebarState;
  private readonly work = new SidebarWork();
  private readonly inbox: Inbox;

  constructor(
    private readonly connection: Connection,
    private readonly navigation: Navigation,
    private readonly memory: Memory<SidebarState>,
    private readonly openTour: () => void,
  ) {
    super();
    this.id = "branchflow-sidebar";
    this.addClass("bf-SidebarPanel");
    this.title.icon = labIcon("branch");
    this.state = { ...memory.read(), task: null };
    this.inbox = new Inbox(connection, navigation.open);
    this.inbox.changed.connect(() => this.draw());
    connection.replaced.connect(() => this.draw());
    this.draw();
  }

  readonly change = (change: Partial<SidebarState>): void => {
    const lost = this.work.lostBetween(this.state, { ...this.state, ...change });
    lost.guard("A form in the sidebar", () => this.apply(change));
  };

  private apply(change: Partial<SidebarState>): void {
    this.state = { ...this.state, ...change };
    this.memory.write(this.state);
    // The sidebar also calls this while it is being drawn.
    queueMicrotask(() => this.draw());
  }

  private draw(): void {
    const { identity } = this.inbox;
    const waiting = identity ? identity.inbox.length + identity.notices.length : 0;
    this.title.caption = waiting ? `Branchflow (${waiting} waiting for you)` : "Branchflow";
    this.title.dataset = { id: this.id, ...(waiting > 0 && { "bf-waiting": String(waiting) }) };
    showSidebar(this.node, {
      ...this.navigation,
      client: this.connection.client,
      state: this.state,
      identity,
      work: this.work,
      change: this.change,
      moveTo: (on) => this.apply({ on, task: null }),
      become: (user) => this.connection.become(user),
      openTour: this.openTour,
    });
  }
}
