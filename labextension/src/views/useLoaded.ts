import { useEffect, useState } from "preact/hooks";

import { problemOf } from "../api/client";
import type { Problem } from "../api/types";

/** A library that the host fetches on demand. */
export function useLoaded<T>(load: () => Promise<T>): { loaded?: T; problem?: Problem; retry: () => void } {
  const [outcome, setOutcome] = useState<{ loaded?: T; problem?: Problem } | null>(null);
  useEffect(() => {
    if (!outcome) {
      load().then(
        (loaded) => setOutcome({ loaded }),
        (error: unknown) => setOutcome({ problem: problemOf(error) }),
      );
    }
  }, [load, outcome]);
  return { ...outcome, retry: () => setOutcome(null) };
}
