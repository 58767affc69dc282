import { useState } from "preact/hooks";

import type { ChartChoice, ColumnInfo, DiffInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { KeyPicker } from "../controls/Chips";
import { OWN_KEYS } from "../controls/Form";
import { Picker } from "../controls/Picker";
import { TabPanel, Tabs } from "../controls/Tabs";
import { number } from "../format";
import { useLiveAnswer } from "../live";
import { Loading, Notice, ProblemNotice } from "../Notice";
import { useClient } from "../useCall";
import { ColumnChanges } from "./ColumnChanges";
import { compare, sidesOf, type DiffAddress, type Sides } from "./comparison";
import { Counts, KINDS, type ChangeKind } from "./Counts";
import { DiffChart } from "./DiffChart";
import { DiffColumns } from "./DiffColumns";
import { DiffRows } from "./DiffRows";

const TABS = ["Rows", "Columns", "Chart"] as const;
const TOLERANCES = [0, 1e-12, 1e-9, 1e-6, 1e-3];

interface Props {
  readonly at: DiffAddress;
  /** The answer to `at`, from a caller that keeps it current. Without one, it asks for itself. */
  readonly given?: DiffInfo;
  readonly fill?: boolean;
}

/** One dataset's differences, with no frame of its own. */
export function DatasetDiff({ at, given, fill }: Props) {
  const client = useClient();
  const [choice, setChoice] = useState<Pick<DiffAddress, "key" | "tolerance">>();
  const question = { ...at, ...choice };
  const asking = choice !== undefined || !given;
  const { result, problem, loading, retry } = useLiveAnswer(JSON.stringify([question, asking]), async () =>
    asking ? compare(client, question) : undefined,
  );
  const info = result ?? given;
  if (!info) {
    return problem ? (
      <ProblemNotice problem={problem} onRetry={retry} />
    ) : (
      <Loading>Comparing the rows…</Loading>
    );
  }

  if (info.closed) {
    return (
      <div class="bf-Diff">
        <div class="bf-Caption bf-Line">
          <Counts counts={info} /> {number(info.unchanged)} unchanged
        </div>
        <ProblemNotice tone="info" problem={info.closed} />
      </div>
    );
  }

  const sides = sidesOf({ at, info });
  // A key that repeats is not used, but stays chosen, so that a column can be added to it.
  const chosen = question.key ?? info.key;
  const hasFloats = info.rows.columns.some(({ kind }) => kind === "Float" || kind === "Double");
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
        <KeyPicker
          columns={info.columns.map((column) => column.name)}
          chosen={chosen}
          onChange={(key) => setChoice({ ...choice, key })}
        />
        {hasFloats && (
          <span class="bf-Diff-tolerance" {...OWN_KEYS}>
            <Picker
              label="Tolerance for floats"
              value={String(question.tolerance ?? 0)}
              options={TOLERANCES.map(String)}
              nameOf={(each) =>
                Number(each)
                  ? `Ignore float noise up to ${Number(each).toExponential()}`
                  : "Compare floats exactly"
              }
              onChange={(each) => setChoice({ ...choice, tolerance: Number(each) })}
            />
          </span>
        )}
        <span>{loading && choice ? "Comparing…" : info.note}</span>
      </div>
      {problem && <ProblemNotice problem={problem} onRetry={retry} />}
      <Differences info={info} sides={sides} fill={fill} />
    </div>
  );
}

function Differences({ info, sides, fill }: { info: DiffInfo; sides: Sides; fill?: boolean }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Rows");
  const [drawn, setDrawn] = useState<ChartChoice>({});
  // Other rows may have none of the kind that was picked.
  const { token } = info.rows;
  const [picked, setPicked] = useState<{ token: string; kind: ChangeKind | null }>();
  const only = picked?.token === token ? picked.kind : null;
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
              pressed={tab === "Rows" && only === kind}
              disabled={info[kind] === 0}
              onClick={() => {
                setPicked({ token, kind: tab === "Rows" && only === kind ? null : kind });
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
          <DiffRows key={`${token} ${only}`} info={info} sides={sides} only={only} fill={fill} />
        ) : (
          <div class="bf-Empty">No row differs in the columns that both sides have.</div>
        )}
      </TabPanel>
      <TabPanel name="Columns" current={tab}>
        <DiffColumns key={token} info={info} sides={sides} />
      </TabPanel>
      <TabPanel name="Chart" current={tab}>
        <DiffChart info={info} sides={sides} choice={drawn} onChoose={setDrawn} />
      </TabPanel>
    </>
  );
}
