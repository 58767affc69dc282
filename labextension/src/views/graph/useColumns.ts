import { useCallback, useMemo, useState } from "preact/hooks";

import type { BranchRef, ExpectedColumns, LineageInfo, Link, Problem } from "../../api/types";
import { useLiveAnswer } from "../live";
import { useClient } from "../useCall";

export const THROUGH: Record<Link, string> = {
  value: "values",
  rows: "a filter, join or grouping",
  check: "a check",
  python: "Python",
  assumed: "SQL that was not read",
};

export interface Trace {
  readonly info: LineageInfo;
  /** By dataset and column. */
  readonly links: ReadonlyMap<string, ReadonlyMap<string, Link>>;
}

export interface Columns {
  /** The nodes that are open. */
  readonly opened: ReadonlyMap<string, ExpectedColumns>;
  readonly trace: Trace | undefined;
  readonly problem: Problem | undefined;
  readonly toggle: (name: string) => void;
  /** Traces a column, or all of a dataset's. With no dataset, it ends the trace. */
  readonly follow: (name?: string, column?: string) => void;
}

function traceOf(info: LineageInfo): Trace {
  const links = new Map([[info.dataset, new Map<string, Link>()]]);
  for (const { dataset, column, link } of [...info.upstream, ...info.downstream]) {
    links.set(dataset, (links.get(dataset) ?? new Map<string, Link>()).set(column, link));
  }
  return { info, links };
}

/** The columns of a graph's open nodes, and the trace of one. Both follow the code as it is saved. */
export function useColumns(on: BranchRef): Columns {
  const client = useClient();
  const [names, setNames] = useState<string[]>([]);
  const [subject, setSubject] = useState<{ name: string; column?: string }>();
  const expected = useLiveAnswer(JSON.stringify([on, names]), async () =>
    names.length > 0 ? client.call("lineage.columns", { on, names }) : undefined,
  );
  const traced = useLiveAnswer(JSON.stringify([on, subject]), async () =>
    subject ? traceOf(await client.call("lineage.trace", { on, ...subject })) : undefined,
  );
  const opened = useMemo(
    () => new Map(Object.entries(expected.result ?? {}).filter(([name]) => names.includes(name))),
    [expected.result, names],
  );
  const toggle = useCallback(
    (name: string) =>
      setNames((open) => (open.includes(name) ? open.filter((each) => each !== name) : [...open, name])),
    [],
  );
  const follow = useCallback(
    (name?: string, column?: string) => setSubject(name === undefined ? undefined : { name, column }),
    [],
  );
  const trace = subject && traced.result;
  const problem = expected.problem ?? traced.problem;
  return useMemo(
    () => ({ opened, trace, problem, toggle, follow }),
    [opened, trace, problem, toggle, follow],
  );
}
