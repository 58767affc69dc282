import { CallError, type Client } from "../../api/client";
import type { RunInfo } from "../../api/types";
import { isActive } from "./looks";

const WATCH_SECONDS = 20;

/** The run once it has moved on, or as it is after a while. */
export function newerRun(client: Client, run: RunInfo): Promise<RunInfo> {
  return client.call("run.watch", { id: run.id, revision: run.revision, wait: WATCH_SECONDS });
}

/** The run once it has ended. Rejects, as a refused call does, unless it succeeded. */
export async function succeeded(client: Client, run: RunInfo): Promise<RunInfo> {
  while (isActive(run.status)) {
    run = await newerRun(client, run);
  }
  if (run.status !== "succeeded") {
    throw new CallError(
      run.problem ?? {
        kind: "RunFailed",
        message: `Run ${run.id}: ${run.status}.`,
        hint: null,
        discreet: null,
        detail: null,
        quotes: null,
      },
    );
  }
  return run;
}
