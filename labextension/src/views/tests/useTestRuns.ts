import { useRef } from "preact/hooks";

import { useLiveAnswer } from "../live";
import { useAbort } from "../query/useAbort";
import type { Answer } from "../useCall";

/** Tests that stay current. They run again once something that they rest on has changed, and for each new `turn`. */
export function useTestRuns<T>(
  question: unknown,
  turn: number,
  ask: (reuse: boolean, signal: AbortSignal) => Promise<T>,
): Answer<T> {
  const calls = useAbort();
  const last = useRef(0);
  return useLiveAnswer(JSON.stringify([question, turn]), () => {
    const reuse = last.current === turn;
    last.current = turn;
    return ask(reuse, calls.next());
  });
}
