import { useRef, useState } from "preact/hooks";

import { problemOf } from "../api/client";
import type { Problem } from "../api/types";

export interface Action {
  readonly busy: boolean;
  /** Why the last attempt failed. */
  readonly problem: Problem | undefined;
  /** Does nothing while an attempt is under way, so that a double click acts once. */
  readonly perform: (attempt: () => Promise<unknown>) => void;
  readonly dismiss: () => void;
}

/** Something that the user asks the service to do. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; problem?: Problem }>({ busy: false });
  const underWay = useRef(false);
  const settle = (problem?: Problem) => {
    underWay.current = false;
    setState({ busy: false, problem });
  };
  return {
    busy: state.busy,
    problem: state.problem,
    perform(attempt) {
      if (!underWay.current) {
        underWay.current = true;
        setState({ busy: true });
        attempt().then(
          () => settle(),
          (error: unknown) => settle(problemOf(error)),
        );
      }
    },
    dismiss: () => setState(({ busy }) => ({ busy })),
  };
}
