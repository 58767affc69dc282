import { useEffect, useState } from "preact/hooks";

import type { RunInfo } from "../../api/types";
import { isActive } from "../run/looks";
import { useClient } from "../useCall";

const WATCH_SECONDS = 20;
const PAUSE_MS = 250;
const RETRY_MS = 3000;

/** The run of that id as it goes on, and as it ended. */
export function useWatchedRun(id: number | undefined): RunInfo | undefined {
  const client = useClient();
  const [run, setRun] = useState<RunInfo>();
  useEffect(() => {
    if (id === undefined) {
      return;
    }
    let wanted = true;
    const watch = (revision: number) => {
      if (wanted) {
        client.call("run.watch", { id, revision, wait: WATCH_SECONDS }).then(
          (newer) => {
            if (wanted) {
              setRun(newer);
            }
            if (isActive(newer.status)) {
              setTimeout(() => watch(newer.revision), PAUSE_MS);
            }
          },
          // The screen's own refresh says that the connection is lost.
          () => setTimeout(() => watch(revision), RETRY_MS),
        );
      }
    };
    watch(-1);
    return () => {
      wanted = false;
    };
  }, [client, id]);
  return run?.id === id ? run : undefined;
}
