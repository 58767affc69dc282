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
};

/** Calls as custom comm messages, which no widget state and no saved notebook ever holds. */
export class CommCalls {
  private readonly waiting = new Map<string, (reply: Reply) => void>();
  /** Every page that is attached to the kernel hears every reply. */
  private readonly page = Math.random().toString(36).slice(2);
  private sent = 0;
  private open = true;

  constructor(private readonly model: Model<BridgeState>) {
    model.on("msg:custom", (reply: Reply) => this.settle(reply));
    model.on("comm_live_update", () => this.close());
  }

  client(project: number): Client {
    return {
      call: (route, args) =>
        new Promise((resolve, reject) => {
          const ticket = `${this.page}-${this.sent++}`;
          this.waiting.set(ticket, ({ result, problem }) => {
            if (problem) {
              reject(new CallError(problem));
            } else {
              resolve(result as never);
            }
          });
          if (!this.send({ ticket, project, route, args })) {
            this.settle({ ticket, problem: KERNEL_GONE });
          }
        }),
    };
  }

  close(): void {
    this.open = false;
    for (const ticket of this.waiting.keys()) {
      this.settle({ ticket, problem: KERNEL_GONE });
    }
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
