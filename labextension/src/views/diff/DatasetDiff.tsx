import { useState } from "preact/hooks";

import type { ColumnInfo, DiffInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { KeyPicker } from "../controls/Chips";
import { TabPanel, Tabs } from "../controls/Tabs";
import { number } from "../format";
import { Loading, Notice, ProblemNotice } from "../Notice";
import { useAnswer, useClient } from "../useCall";
import { ColumnChanges } from "./ColumnChanges";
import { compare, sidesOf, type Comparison, type DiffAddress, type Sides } from "./comparison";
import { KINDS, type ChangeKind } from "./Counts";
import { DiffColumns } from "./DiffColumns";
import { DiffRows } from "./DiffRows";

const TABS = ["Rows", "Columns"] as const;

/** One dataset's differences, with no frame of its own. Without a `first` answer, it asks for one. */
export function DatasetDiff({ at, first }: { at: DiffAddress; first?: Comparison }) {
  const client = useClient();
  const [key, setKey] = useState<readonly string[]>();
  const question = { ...at, key: key ?? at.key };
  const given = key ? undefined : first;
  const { result, problem, loading, retry } = useAnswer(JSON.stringify(question), () =>
    given ? Promise.resolve(given) : compare(client, question),
  );
  const comparison = result ?? first;
  if (!comparison) {
    return problem ? (
      <ProblemNotice problem={problem} onRetry={retry} />
    ) : (
      <Loading>Comparing the rows…</Loading>
    );
  }

  const { info } = comparison;
  const sides = sidesOf(comparison);
  // A key that repeats is not used, but stays chosen, so that a column can be added to it.
  const chosen = question.key?.length || loading ? (question.key ?? info.key) : info.key;
  const spelled = (columns: readonly ColumnInfo[]) => columns.map(({ name, type }) => `${name}: ${type}`);
  return (
    <div class="bf-Diff">
      {[info.before, info.after].map(
        ({ stale, branch }) =>
          stale && (
            <Notice tone="warning">
              The rows on {branch} are stale: {stale}.
            </Notice>
          ),
      )}
      <ColumnChanges
        added={spelled(info.added_columns)}
        removed={spelled(info.removed_columns)}
        gone="removed"
      />
      <div class="bf-Caption bf-Line">
        Match rows by
        <KeyPicker columns={info.columns.map((column) => column.name)} chosen={chosen} onChange={setKey} />
        <span>{loading && key ? "Comparing…" : info.note}</span>
      </div>
      {problem && <ProblemNotice problem={problem} onRetry={retry} />}
      <Differences key={info.rows.token} info={info} sides={sides} />
    </div>
  );
}

function Differences({ info, sides }: { info: DiffInfo; sides: Sides }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Rows");
  const [only, setOnly] = useState<ChangeKind | null>(null);
  const kinds = (Object.keys(KINDS) as ChangeKind[]).filter(
    (kind) => kind !== "changed" || info.key.length > 0,
  );
  return (
    <>
      <div class="bf-Toolbar">
        <Tabs names={TABS} current={tab} onChange={setTab} />
        <span class="bf-Header-end" role="group" aria-label="Show rows by kind of change">
          {kinds.map((kind) => (
            <Button
              key={kind}
              look="plain"
              title={`Show only the ${kind} rows`}
              pressed={only === kind}
              disabled={info[kind] === 0}
              onClick={() => {
                setOnly(only === kind ? null : kind);
                setTab("Rows");
              }}
            >
              <span class="bf-Toned" data-tone={info[kind] ? KINDS[kind].tone : "neutral"}>
                <strong>{number(info[kind])}</strong> {kind}
              </span>
            </Button>
          ))}
          <span class="bf-Muted bf-Diff-unchanged">{number(info.unchanged)} unchanged</span>
        </span>
      </div>
      <TabPanel name="Rows" current={tab}>
        {info.rows.row_count > 0 ? (
          <DiffRows key={only} info={info} sides={sides} only={only} />
        ) : (
          <div class="bf-Empty">No row differs in the columns that both sides have.</div>
        )}
      </TabPanel>
      <TabPanel name="Columns" current={tab}>
        <DiffColumns info={info} sides={sides} />
      </TabPanel>
    </>
  );
}
