import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

import { ProblemNotice } from "../Notice";
import { useAnswer, useClient } from "../useCall";

const REFRESH_MS = 1000;
/** Scrolled to within this many pixels of the end counts as being there. */
const NEAR_THE_END = 8;

/** What a step has printed. It stays at the end as that grows, unless the reader has scrolled away from there. */
export function Log({ run, step, growing }: { run: number; step: string; growing: boolean }) {
  const client = useClient();
  // It is read once more when the step ends.
  const { result, problem, loading, retry } = useAnswer(`${run} ${step} ${growing}`, () =>
    client.call("run.log", { id: run, step }),
  );
  useEffect(() => {
    if (!growing || loading || problem) {
      return;
    }
    const timer = setTimeout(retry, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [growing, loading, problem, retry]);

  const element = useRef<HTMLPreElement>(null);
  const lastEnd = useRef(0);
  useLayoutEffect(() => {
    const log = element.current;
    if (log) {
      if (log.scrollTop >= lastEnd.current - NEAR_THE_END) {
        log.scrollTop = log.scrollHeight;
      }
      lastEnd.current = log.scrollHeight - log.clientHeight;
    }
  }, [result]);

  if (problem) {
    return <ProblemNotice problem={problem} onRetry={retry} />;
  }
  return (
    <pre ref={element} class="bf-Log" aria-label={`Log of ${step}`} tabIndex={0}>
      {result === undefined ? "Loading…" : result || "Nothing has been printed."}
    </pre>
  );
}
