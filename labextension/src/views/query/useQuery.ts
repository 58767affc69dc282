import { useContext, useState } from "preact/hooks";

import { problemOf } from "../../api/client";
import type { BranchRef, Problem, QueryInfo } from "../../api/types";
import { RevisionContext, useFollowing } from "../live";
import { useClient } from "../useCall";
import { useRecovery } from "../useRecovery";
import { useAbort } from "./useAbort";

/** Rows, with the text that gave them. */
export interface Answered {
  readonly sql: string;
  readonly info: QueryInfo;
}

interface State {
  readonly answered?: Answered;
  readonly running?: boolean;
  readonly cancelled?: boolean;
  /** Beside rows, it is why they may be out of date. */
  readonly problem?: Problem;
}

export interface Querying extends State {
  /** The earlier rows go at once. */
  readonly run: (sql: string) => void;
  readonly refresh: () => void;
  readonly cancel: () => void;
}

/** The query that was last run, kept current until that is cancelled. */
export function useQuery(on: BranchRef): Querying {
  const client = useClient();
  const { lost } = useContext(RevisionContext);
  const [state, setState] = useState<State>({});
  const { answered, running = false, cancelled } = state;
  const calls = useAbort();

  const ask = (sql: string, last?: Answered) => {
    const signal = calls.next();
    setState({ answered: last, running: true });
    client.call("query", { on, sql, kept: last?.info.rows.token }, signal).then(
      (info) => signal.aborted || setState({ answered: { sql, info } }),
      (error: unknown) => signal.aborted || setState({ answered: last, problem: problemOf(error) }),
    );
  };
  const refresh = () => answered && ask(answered.sql, answered);
  const following = answered !== undefined && !cancelled;
  useFollowing({ wanted: following, busy: running, fresh: true, readAgain: refresh });
  useRecovery(client, answered && state.problem, refresh);

  return {
    ...state,
    problem: state.problem ?? (following ? lost : undefined),
    run: (sql) => ask(sql),
    refresh,
    cancel() {
      calls.abort();
      setState({ answered, cancelled: true });
    },
  };
}
