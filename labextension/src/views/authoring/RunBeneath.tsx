import { useEffect, useRef, useState } from "preact/hooks";

import type { RunInfo } from "../../api/types";
import { FollowedRunView } from "../RunView";

/** The run that a form has started. A tall form would hide how it ends, so that is brought into view. */
export function RunBeneath({ run }: { run: RunInfo }) {
  const end = useRef<HTMLDivElement>(null);
  const [ended, setEnded] = useState(false);
  useEffect(() => {
    // Whoever has gone back to typing keeps their place.
    if (ended && !document.activeElement?.matches("input, textarea, [contenteditable]")) {
      end.current?.scrollIntoView({ block: "nearest" });
    }
  }, [ended]);
  return (
    <>
      <FollowedRunView run={run} onEnd={() => setEnded(true)} />
      <div ref={end} />
    </>
  );
}
