import type { Operations, Problem } from "./types";

export type Route = keyof Operations;
export type Args<R extends Route> = Operations[R]["args"];
export type Result<R extends Route> = Operations[R]["result"];

/** The only way from a view to the service. Each host supplies its own. */
export interface Client {
  /** Rejects with a `CallError` when the service refuses or cannot be reached. `signal` stops its worker. */
  call<R extends Route>(route: R, args: Args<R>, signal?: AbortSignal): Promise<Result<R>>;
  /** Left out by a host that cannot carry a file. */
  readonly upload?: (args: Args<"dataset.import">, ...files: Blob[]) => Promise<Result<"dataset.import">>;
  /** Likewise. */
  readonly download?: (
    args: Args<"rows.export">,
    signal: AbortSignal,
  ) => Promise<{ result: Result<"rows.export">; file: Blob }>;
}

export class CallError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** Whatever a call rejected with, in the form that views show. */
export function problemOf(error: unknown): Problem {
  return error instanceof CallError
    ? error.problem
    : {
        kind: "BranchflowError",
        message: String(error),
        hint: null,
        discreet: null,
        detail: null,
        quotes: null,
      };
}

/** The kind of a problem that passes once the server can be reached again. */
export const DISCONNECTED = "Disconnected";
