import { URLExt } from "@jupyterlab/coreutils";
import { ServerConnection } from "@jupyterlab/services";

import { CallError, DISCONNECTED, type Args, type Client, type Result, type Route } from "../api/client";
import type { Problem } from "../api/types";

/** A browser has six connections to a host, and panels that watch queued runs must not hold them all. */
const LONGEST_RUN_WATCH = 2;
const JSON_LENGTH = "Branchflow-Json-Length";
const GATEWAY_STATUSES = [502, 503, 504];

const LOST: Problem = {
  kind: DISCONNECTED,
  message: "The connection to the Jupyter server is lost.",
  hint: "Check that it is running. Branchflow reconnects by itself.",
  discreet: null,
  detail: null,
  quotes: null,
};

const CHANGED: Problem = {
  kind: "Invalid",
  message: "The file has been changed or moved since you chose it.",
  hint: "Choose it again, under File.",
  discreet: null,
  detail: null,
  quotes: null,
};

/** A browser will not send a file that has changed, and reports that as a failure of the network. */
async function checkUnchanged(file: Blob): Promise<void> {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new CallError({ ...CHANGED });
  }
}

function isProblem(body: unknown): body is Problem {
  return typeof body === "object" && body !== null && "kind" in body && "message" in body;
}

/** Why something other than Branchflow answered. */
function problemFor(status: number): Problem {
  if (GATEWAY_STATUSES.includes(status)) {
    return LOST;
  }
  const hints: Record<number, string> = {
    403: "Reload the page, and sign in again.",
    404: "Restart the Jupyter server, so that it loads Branchflow.",
  };
  return {
    kind: "Unavailable",
    message: `The Jupyter server answered with status ${status}.`,
    hint: hints[status] ?? "Its log may say why.",
    discreet: null,
    detail: null,
    quotes: null,
  };
}

interface Sent {
  readonly body: BodyInit;
  readonly headers?: Record<string, string>;
  /** It closes the connection, which is how the server learns to stop. */
  readonly signal?: AbortSignal;
}

/** A reply that carries a file starts with its JSON. */
async function withFile(response: Response, jsonLength: number): Promise<unknown> {
  const whole = await response.blob();
  return {
    result: JSON.parse(await whole.slice(0, jsonLength).text()) as unknown,
    file: whole.slice(jsonLength),
  };
}

/** Calls through the Jupyter server, as `api/wire.py` describes. */
export class HttpClient implements Client {
  /** An empty `user` is whoever the server takes this page for. */
  constructor(
    private readonly settings: ServerConnection.ISettings,
    private readonly user: string,
    private readonly onLook: (request: number, identity: string) => void,
  ) {}

  async call<R extends Route>(route: R, args: Args<R>, signal?: AbortSignal): Promise<Result<R>> {
    const { wait = 0, glance } = args as { wait?: number; glance?: boolean };
    const sent = route === "run.watch" ? { ...args, wait: Math.min(wait, LONGEST_RUN_WATCH) } : args;
    const result = await this.post(route, { body: JSON.stringify(sent), signal });
    if (route === "request.show" && !glance) {
      const { id, identity } = result as Result<"request.show">;
      this.onLook(id, identity);
    }
    return result as Result<R>;
  }

  readonly upload = async (args: Args<"dataset.import">, ...files: Blob[]) => {
    const json = new Blob([JSON.stringify(args)]);
    const headers = {
      [JSON_LENGTH]: String(json.size),
      "Content-Type": "application/octet-stream",
    };
    await Promise.all(files.map(checkUnchanged));
    try {
      return (await this.post("dataset.import", {
        body: new Blob([json, ...files]),
        headers,
      })) as Result<"dataset.import">;
    } catch (error) {
      await Promise.all(files.map(checkUnchanged));
      throw error;
    }
  };

  readonly download = async (args: Args<"rows.export">, signal: AbortSignal) =>
    (await this.post("rows.export", { body: JSON.stringify(args), signal })) as {
      result: Result<"rows.export">;
      file: Blob;
    };

  private async post(route: Route, { body, headers: extra, signal }: Sent): Promise<unknown> {
    const headers = {
      "Content-Type": "application/json",
      ...extra,
      ...(this.user && { "Branchflow-User": encodeURIComponent(this.user) }),
    };
    // An open page must not keep an idle server from being culled.
    const query = route === "event.watch" ? "?no_track_activity=1" : "";
    const url = URLExt.join(this.settings.baseUrl, "branchflow/api", route) + query;
    let response: Response;
    let text: string;
    try {
      response = await ServerConnection.makeRequest(
        url,
        { method: "POST", body, headers, signal },
        this.settings,
      );
      if (response.ok && response.headers.has(JSON_LENGTH)) {
        return await withFile(response, Number(response.headers.get(JSON_LENGTH)));
      }
      text = await response.text();
    } catch {
      throw new CallError({ ...LOST });
    }
    const answer: unknown = response.headers.get("Content-Type")?.includes("json")
      ? JSON.parse(text)
      : undefined;
    if (response.ok && answer !== undefined) {
      return answer;
    }
    throw new CallError(isProblem(answer) ? answer : problemFor(response.status));
  }
}
