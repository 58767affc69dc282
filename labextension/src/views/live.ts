/** How every screen stays current: one revision grows with the event log, and whatever reads depends on it. */

import { createContext } from "preact";
import { useCallback, useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import type { Args, Client, Result, Route } from "../api/client";
import { EventFeed } from "../api/EventFeed";
import type { Problem } from "../api/types";
import { useAnswer, useClient, type Answer } from "./useCall";
import { useInView } from "./useInView";

export interface Revision {
  /** Grows whenever something has happened in the project, or may have. */
  readonly number: number;
  /** Why the event log cannot be followed. */
  readonly lost?: Problem;
  /** Says that a view depends on it, until the function that it returns is called. */
  readonly want: () => () => void;
}

export const RevisionContext = createContext<Revision>({ number: 0, want: () => () => undefined });

/** For whatever hosts views in `element`. It asks nothing while that is out of sight, or no view wants it. */
export function useRevision(client: Client, element: Element): Revision {
  const [inView, watch] = useInView();
  const [number, setNumber] = useState(0);
  const [lost, setLost] = useState<Problem>();
  const [followers, setFollowers] = useState(0);
  const want = useCallback(() => {
    setFollowers((count) => count + 1);
    return () => setFollowers((count) => count - 1);
  }, []);
  const listening = inView && followers > 0;
  useLayoutEffect(() => watch(element), [watch, element]);
  useEffect(() => {
    if (listening) {
      return EventFeed.of(client).listen({
        onEvents(events) {
          setLost(undefined);
          if (events?.length !== 0) {
            setNumber((last) => last + 1);
          }
        },
        onProblem: setLost,
      });
    }
  }, [client, listening]);
  return useMemo(() => ({ number, lost, want }), [number, lost, want]);
}

interface Follower {
  readonly wanted: boolean;
  /** It waits meanwhile, so that slow reads never pile up. */
  readonly busy: boolean;
  /** Whether it began to read at the present revision. A value that was handed down may be older. */
  readonly fresh: boolean;
  readonly readAgain: () => void;
}

/** Has a follower read again for each revision that it has not had. */
export function useFollowing({ wanted, busy, fresh, readAgain }: Follower): void {
  const { number, want } = useContext(RevisionContext);
  const followed = useRef(fresh ? number : 0);
  useEffect(() => (wanted ? want() : undefined), [wanted, want]);
  useEffect(() => {
    if (wanted && !busy && followed.current !== number) {
      followed.current = number;
      readAgain();
    }
  });
}

/** As `useAnswer`, and asked again whenever something has happened. `ask` is given its last result. */
export function useLiveAnswer<T>(question: string, ask: (last: T | undefined) => Promise<T>): Answer<T> {
  const answer: Answer<T> = useAnswer(question, () => ask(answer.result));
  useFollowing({ wanted: true, busy: answer.loading, fresh: true, readAgain: answer.retry });
  return answer;
}

/** Reads from the service, again whenever `args` change or something has happened. */
export function useLive<R extends Route>(route: R, args: Args<R>): Answer<Result<R>> {
  const client = useClient();
  return useLiveAnswer(`${route} ${JSON.stringify(args)}`, () => client.call(route, args));
}
