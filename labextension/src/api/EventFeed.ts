import { problemOf, type Client } from "./client";
import type { Event, Events, Problem } from "./types";

const WATCH_SECONDS = 25;
/** A cell that saves many definitions makes events faster than a screen can reload. */
const PAUSE_MS = 300;
const RETRY_MS = 5000;

export interface Listener {
  /** `events` is null where some may have been missed: at first, and after a lost connection. */
  onEvents(events: readonly Event[] | null): void;
  onProblem(problem: Problem): void;
}

/** The project's event log. All the screens of a client share one long poll, which ends with the last of them. */
export class EventFeed {
  private static readonly feeds = new WeakMap<Client, EventFeed>();
  private readonly listeners = new Set<Listener>();
  private polling = false;
  private after: number | null = null;

  private constructor(private readonly client: Client) {}

  static of(client: Client): EventFeed {
    const feed = this.feeds.get(client) ?? new EventFeed(client);
    this.feeds.set(client, feed);
    return feed;
  }

  /** Returns the function that stops listening. */
  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    if (!this.polling) {
      void this.poll();
    } else if (this.after !== null) {
      listener.onEvents(null);
    }
    return () => this.listeners.delete(listener);
  }

  private async poll(): Promise<void> {
    this.polling = true;
    while (this.listeners.size > 0) {
      const pause = await this.client.call("event.watch", { after: this.after, wait: WATCH_SECONDS }).then(
        (found) => this.announce(found),
        (error: unknown) => this.fail(problemOf(error)),
      );
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    this.polling = false;
    this.after = null;
  }

  private announce({ latest, events }: Events): number {
    const continuous = this.after !== null;
    this.after = latest;
    this.listeners.forEach((listener) => listener.onEvents(continuous ? events : null));
    return PAUSE_MS;
  }

  private fail(problem: Problem): number {
    this.after = null;
    this.listeners.forEach((listener) => listener.onProblem(problem));
    return RETRY_MS;
  }
}
