import { useEffect } from "preact/hooks";

import { DISCONNECTED, type Client } from "../api/client";
import { EventFeed } from "../api/EventFeed";
import type { Problem } from "../api/types";
import { useLatest } from "./useLatest";

const PAUSE_MS = 2000;

/** Tries again by itself what failed only because the connection was lost. */
export function useRecovery(client: Client, problem: Problem | undefined, retry: () => void): void {
  const latest = useLatest(retry);
  useEffect(() => {
    if (problem?.kind !== DISCONNECTED) {
      return;
    }
    let stop: (() => void) | undefined;
    // The feed may not have noticed the loss, and would then ask for another try at once.
    const timer = setTimeout(() => {
      stop = EventFeed.of(client).listen({ onEvents: () => latest.current(), onProblem: () => undefined });
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop?.();
    };
  }, [client, latest, problem]);
}
