import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Client } from "../api/client";
import { Button } from "./controls/Button";
import { Loading, OutOfDate, ProblemNotice, Prose } from "./Notice";
import { useClient } from "./useCall";
import { useRefresh } from "./useRefresh";

/** What a view is told besides its value. */
export interface Showing<At> {
  /** Left out for a value that cannot be read again. */
  readonly at?: At;
  /** Whether the host sends each newer value. */
  readonly pushed?: boolean;
  /** Reads the value again, after the view has changed it. */
  readonly refresh: () => Promise<void>;
}

export interface Screen<At, Value> {
  title(at: At): string;
  /** `last` is the value on the screen, if there is one. */
  load(client: Client, at: At, last?: Value): Promise<Value>;
  draw(value: Value, showing: Showing<At>): ComponentChildren;
  /** Loads it only once: it never changes, or its view decides how to take in each newer value. */
  readonly once?: true;
  /** It only answers a question, so a cell's own answer shows at once and can be gone back to. */
  readonly answer?: true;
}

/** A screen's value as it is now. `first` is what a cell gave, however long ago. */
export function Current<At, Value>(props: { screen: Screen<At, Value>; at: At; first?: Value }) {
  const { screen, at, first } = props;
  const client = useClient();
  const [latest, setLatest] = useState(screen.answer && first);
  const [goneBack, setGoneBack] = useState(false);
  const refresher = useRefresh({
    // Nothing may load such a screen unasked, since loading a request can count as looking at it.
    follow: !screen.once,
    load: () => screen.load(client, at, latest),
    onLoad: setLatest,
  });
  const { problem, refresh } = refresher;
  const unloaded = latest === undefined;
  useEffect(() => void (unloaded && refresh()), [unloaded, refresh]);

  const value = goneBack ? first : (latest ?? (problem && first));
  if (!value) {
    return (
      <div class="bf-View">
        {problem ? <ProblemNotice problem={problem} onRetry={() => void refresh()} /> : <Loading />}
      </div>
    );
  }
  // A notebook outlives its branches, and that is no cause for a warning on each of its outputs.
  const outlived = first && problem && ["NotFound", "Refused"].includes(problem.kind);
  const moved = screen.answer && first && JSON.stringify(first) !== JSON.stringify(latest);
  return (
    <>
      {problem && !outlived && (
        <div class="bf-View bf-Currency">
          <OutOfDate refresher={refresher} />
        </div>
      )}
      {(outlived || moved) && (
        <div class="bf-View bf-Currency bf-Currency-line" role="note">
          <span>
            {goneBack ? (
              "This is how it was when the cell ran."
            ) : outlived ? (
              <Prose text={`This is how it last was. ${problem.message}`} />
            ) : (
              "This has changed since the cell ran."
            )}
          </span>
          {moved && (
            <Button look="plain" onClick={() => setGoneBack(!goneBack)}>
              {goneBack ? "Show the latest" : "Show the cell's result"}
            </Button>
          )}
        </div>
      )}
      {screen.draw(value, { at, refresh })}
    </>
  );
}
