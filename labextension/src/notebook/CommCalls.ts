import { CallError, type Client } from "../api/client";
import type { Problem } from "../api/types";
import type { BridgeState, Model } from "./anywidget";

interface Reply {
  readonly ticket: string;
  readonly result?: unknown;
  readonly problem?: Problem;
}

const KERNEL_GONE: Problem = {
  kind: "Unavailable",
  message: "The kernel that made this output has stopped.",
  hint: "Run the cell again.",
  discreet: null,
  detail: null,
  quotes: null,
};

/** Calls as custom comm messages, which no widget state and no saved notebook ever holds. */
export class CommCalls {
  private readonly waiting = new Map<string, (reply: Reply) => void>();
  private readonly clients = new Map<number, Client>();
  /** Every page that is attached to the kernel hears every reply. */
  private readonly page = Math.random().toString(36).slice(2);
  private sent = 0;
  private open = true;

  constructor(private readonly model: Model<BridgeState>) {
    model.on("msg:custom", (reply: Reply) => this.settle(reply));
    model.on("comm_live_update", () => this.close());
  }

  client(project: number): Client {
    const client = this.clients.get(project) ?? {
      call: (route, args, signal) => this.ask({ project, route, args }, signal),
    };
    this.clients.set(project, client);
    return client;
  }

  libraryCode(library: string): Promise<string> {
    return this.ask({ library });
  }

  close(): void {
    this.open = false;
    for (const ticket of this.waiting.keys()) {
      this.settle({ ticket, problem: KERNEL_GONE });
    }
  }

  private ask<T>(question: object, signal?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const ticket = `${this.page}-${this.sent++}`;
      this.waiting.set(ticket, ({ result, problem }) => {
        if (problem) {
          reject(new CallError(problem));
        } else {
          resolve(result as T);
        }
      });
      signal?.addEventListener("abort", () => this.waiting.has(ticket) && this.send({ cancel: ticket }));
      if (!this.send({ ticket, ...question })) {
        this.settle({ ticket, problem: KERNEL_GONE });
      }
    });
  }

  private send(message: object): boolean {
    try {
      if (this.open) {
        this.model.send(message);
      }
      return this.open;
    } catch {
      return false; // A kernel that was shut down disposes of its comms without a word to their widgets.
    }
  }

  private settle(reply: Reply): void {
    this.waiting.get(reply.ticket)?.(reply);
    this.waiting.delete(reply.ticket);
  }
}
