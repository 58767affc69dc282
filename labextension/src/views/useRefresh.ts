import { useCallback, useEffect, useRef, useState } from "preact/hooks";

import { problemOf } from "../api/client";
import { EventFeed } from "../api/EventFeed";
import type { Problem } from "../api/types";
import { useClient } from "./useCall";
import { useInView } from "./useInView";
import { useLatest } from "./useLatest";
import { useRecovery } from "./useRecovery";

interface Subject<T> {
  readonly dataflow: string;
  /** Whether to refresh whenever something happens in the dataflow. */
  readonly follow: boolean;
  readonly load: () => Promise<T>;
  readonly onLoad: (value: T) => void;
}

export interface Refresher {
  /** For the screen's element. One that nobody can see asks nothing, so an idle kernel stays idle. */
  readonly ref: (element: Element | null) => void;
  /** Why the screen may be out of date. */
  readonly problem: Problem | undefined;
  readonly refresh: () => Promise<void>;
  /** Drops the answers that are on their way, once the screen has something newer. */
  readonly overtake: () => void;
}

/** Keeps a screen up to date. */
export function useRefresh<T>(subject: Subject<T>): Refresher {
  const { dataflow, follow } = subject;
  const client = useClient();
  const latest = useLatest(subject);
  const [inView, ref] = useInView();
  const [problem, setProblem] = useState<Problem>();
  const turns = useRef({ begun: 0, shown: 0 });

  const refresh = useCallback(async () => {
    const turn = ++turns.current.begun;
    try {
      const value = await latest.current.load();
      if (turn > turns.current.shown) {
        turns.current.shown = turn;
        latest.current.onLoad(value);
        setProblem(undefined);
      }
    } catch (error) {
      if (turn > turns.current.shown) {
        setProblem(problemOf(error));
      }
    }
  }, [latest]);

  useEffect(() => {
    if (follow && inView) {
      return EventFeed.of(client).listen({
        onEvents(events) {
          if (!events || events.some((event) => (event.dataflow ?? dataflow) === dataflow)) {
            void refresh();
          }
        },
        onProblem: setProblem,
      });
    }
  }, [client, dataflow, follow, inView, refresh]);

  useRecovery(client, inView ? problem : undefined, () => void refresh());

  return { ref, problem, refresh, overtake: () => (turns.current.shown = turns.current.begun) };
}
