import { useCallback, useContext, useRef, useState } from "preact/hooks";

import { problemOf } from "../api/client";
import type { Problem } from "../api/types";
import { RevisionContext, useFollowing } from "./live";
import { useClient } from "./useCall";
import { useLatest } from "./useLatest";
import { useRecovery } from "./useRecovery";

interface Subject<T> {
  /** False once it can no longer change. */
  readonly follow?: boolean;
  readonly load: () => Promise<T>;
  readonly onLoad: (value: T) => void;
}

export interface Refresher {
  /** Why the screen may be out of date. */
  readonly problem: Problem | undefined;
  readonly refresh: () => Promise<void>;
  /** Drops the answers that are on their way, once the screen has something newer. */
  readonly overtake: () => void;
}

/** Keeps current a value that the caller holds, and that stays on the screen if it cannot be read again. */
export function useRefresh<T>(subject: Subject<T>): Refresher {
  const { follow = true } = subject;
  const { lost } = useContext(RevisionContext);
  const latest = useLatest(subject);
  const [problem, setProblem] = useState<Problem>();
  const [underWay, setUnderWay] = useState(0);
  const turns = useRef({ begun: 0, shown: 0 });

  const refresh = useCallback(async () => {
    const turn = ++turns.current.begun;
    setUnderWay((count) => count + 1);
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
    setUnderWay((count) => count - 1);
  }, [latest]);

  useFollowing({ wanted: follow, busy: underWay > 0, fresh: false, readAgain: () => void refresh() });
  useRecovery(useClient(), problem, () => void refresh());

  return {
    problem: (follow ? lost : undefined) ?? problem,
    refresh,
    overtake: () => (turns.current.shown = turns.current.begun),
  };
}
