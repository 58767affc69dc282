import type { ServerConnection } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";

import type { Client } from "../api/client";
import { EventFeed } from "../api/EventFeed";
import type { Event } from "../api/types";
import { HttpClient } from "./HttpClient";
import { Memory } from "./Memory";

/** The page's one client, and the name that it goes by. */
export class Connection {
  /** The user has changed, and `client` with them. */
  readonly replaced = new Signal<this, void>(this);
  /** Something has happened in the project. Null where it is not known what. */
  readonly happened = new Signal<this, readonly Event[] | null>(this);
  client: Client;
  private readonly name: Memory<string>;
  private readonly looks: Memory<Record<string, string>>;
  private user: string;
  private stopListening?: () => void;

  constructor(private readonly settings: ServerConnection.ISettings) {
    this.name = new Memory(settings, "user", "");
    this.looks = new Memory(settings, "looks", {});
    this.user = this.name.read();
    this.client = this.clientFor(this.user);
    document.addEventListener("visibilitychange", () => this.listen());
    this.listen();
  }

  /** Rejects, and changes nothing, if the service does not accept the name. */
  async become(user: string): Promise<void> {
    const client = this.clientFor(user);
    await client.call("whoami", {});
    this.name.write(user);
    this.user = user;
    this.client = client;
    this.replaced.emit();
    this.listen();
  }

  /** The identity of a request when this user last looked at it here. Empty if they never have. */
  seen(request: number): string {
    return this.looks.read()[`${request} ${this.user}`] ?? "";
  }

  private clientFor(user: string): Client {
    return new HttpClient(this.settings, user, (request, identity) =>
      this.looks.write({ ...this.looks.read(), [`${request} ${user}`]: identity }),
    );
  }

  /** A hidden page gives its connection back, since all a browser's tabs share six. */
  private listen(): void {
    this.stopListening?.();
    if (!document.hidden) {
      this.stopListening = EventFeed.of(this.client).listen({
        onEvents: (events) => events?.length !== 0 && this.happened.emit(events),
        // The sidebar and the panels say that the connection is lost.
        onProblem: () => undefined,
      });
    }
  }
}
