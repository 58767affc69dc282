import { Notification } from "@jupyterlab/apputils";
import { Signal } from "@lumino/signaling";

import type { Identity, RequestSummary } from "../api/types";
import type { Navigation } from "../views/navigation";
import type { Connection } from "./Connection";

const TOAST_MS = 10_000;
const RETRY_MS = 5000;
/** Variables, imports and ordinary runs are most of the log, and put nothing new in an inbox. */
const QUIET = /^(run|import|variable)\.|\.queued$/;

function newsOf({ id, status, title, author, reverted_by }: RequestSummary): string {
  if (status === "open") {
    return `${author} asks for your approval: ${title}`;
  }
  return status === "conflict"
    ? `Request ${id} has conflicts: ${title}`
    : `Request ${id} was ${reverted_by === null ? status : "reverted"}: ${title}`;
}

/** Follows who the user is and what waits for them, with a toast for each new thing. */
export class Inbox {
  readonly changed = new Signal<this, void>(this);
  identity: Identity | undefined;
  /** The toast of each thing that is still waiting. */
  private toasts = new Map<string, string>();
  private turn = 0;

  constructor(
    private readonly connection: Connection,
    private readonly open: Navigation["open"],
  ) {
    connection.happened.connect((_, events) => {
      if (!events?.every(({ action }) => QUIET.test(action))) {
        void this.refresh();
      }
    });
  }

  private async refresh(): Promise<void> {
    const turn = ++this.turn;
    const identity = await this.connection.client.call("whoami", {}).catch(() => undefined);
    if (!identity) {
      setTimeout(() => turn === this.turn && void this.refresh(), RETRY_MS);
    } else if (turn === this.turn) {
      this.identity = identity;
      this.announce(identity);
      this.changed.emit();
    }
  }

  private announce({ inbox, notices }: Identity): void {
    const toasts = new Map<string, string>();
    const keep = (key: string, show: () => string) => toasts.set(key, this.toasts.get(key) ?? show());
    for (const request of inbox) {
      const { id } = request;
      const message = newsOf(request);
      const actions = [
        { label: "Open the request", callback: () => this.open({ view: "request", at: { id } }) },
      ];
      keep(`${id} ${request.status} ${request.reverted_by}`, () =>
        Notification.info(message, { autoClose: TOAST_MS, actions }),
      );
    }
    for (const notice of notices) {
      keep(notice, () => Notification.warning(notice, { autoClose: TOAST_MS }));
    }
    this.toasts.forEach((toast, key) => toasts.has(key) || Notification.dismiss(toast));
    this.toasts = toasts;
  }
}
