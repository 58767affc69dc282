import type { ComponentChildren } from "preact";

import type { RowDiff, Verdict } from "../../api/types";
import { Badge } from "../Badge";
import { Entry } from "../changes/Entry";
import { counted, number } from "../format";
import { ProblemNotice } from "../Notice";

const LOOKS = {
  failed: { icon: "failed", tone: "error" },
  blocked: { icon: "blocked", tone: "warning" },
  waiting: { icon: "waiting", tone: "info" },
  passed: { icon: "done", tone: "success" },
} as const;
const OUTCOMES = Object.keys(LOOKS) as Verdict["outcome"][];
/** With more failures than this, only the first few start open. */
const MANY = 4;

export function tally(verdicts: readonly Verdict[]): string {
  const groups = Map.groupBy(verdicts, ({ outcome }) => outcome);
  return OUTCOMES.flatMap((outcome) => {
    const count = groups.get(outcome)?.length;
    return count ? `${number(count)} ${outcome}` : [];
  }).join(", ");
}

export function Outcome({ verdict: { outcome } }: { verdict: Verdict }) {
  return <Badge tone={LOOKS[outcome].tone}>{outcome}</Badge>;
}

/** How some tests went, with the failures first. `actions` are the buttons beneath one. */
export function Verdicts(props: {
  verdicts: readonly Verdict[];
  actions?: (verdict: Verdict) => ComponentChildren;
}) {
  const rank = ({ outcome }: Verdict) => OUTCOMES.indexOf(outcome);
  return (
    <ul class="bf-Entries">
      {props.verdicts
        .toSorted((one, other) => rank(one) - rank(other))
        .map((verdict, at) => (
          <Entry
            key={`${verdict.name} ${verdict.outcome}`}
            {...LOOKS[verdict.outcome]}
            name={verdict.name}
            label={`Test ${verdict.name}`}
            about={<span class="bf-Muted">of {verdict.step}</span>}
            end={<Outcome verdict={verdict} />}
            startOpen={verdict.outcome !== "passed" && at < MANY}
          >
            <Findings verdict={verdict} />
            {props.actions?.(verdict)}
          </Entry>
        ))}
    </ul>
  );
}

export function Findings({ verdict: { outcome, problem, diff, log, step } }: { verdict: Verdict }) {
  return (
    <>
      {outcome === "passed" && <div class="bf-Caption">{step} gave the rows that the test expects.</div>}
      {problem && <ProblemNotice problem={problem} tone={LOOKS[outcome].tone} />}
      {diff && <Rows diff={diff} />}
      {log && (
        <>
          <div class="bf-Caption">It printed:</div>
          <pre class="bf-Printed">{log}</pre>
        </>
      )}
    </>
  );
}

const SIDES = {
  missing: { words: "− missing", change: "removed", mark: "before", tone: "error" },
  unexpected: { words: "+ unexpected", change: "added", mark: "after", tone: "success" },
} as const;

function Rows({ diff: { columns, rows, missing, unexpected, matched } }: { diff: RowDiff }) {
  const hidden = missing + unexpected - rows.length;
  return (
    <>
      <div class="bf-Caption">
        {counted(missing, "row")} missing, {number(unexpected)} unexpected, {number(matched)} as expected.
      </div>
      <div class="bf-Grid bf-DiffRows bf-TestRows">
        <div class="bf-Grid-scroller" tabIndex={0} role="group" aria-label="Rows that differ">
          <table>
            <thead>
              <tr>
                <td />
                {columns.map((name) => (
                  <th scope="col">
                    <span class="bf-Grid-name">{name}</span>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map(({ side, cells, differing }) => (
                <tr data-change={SIDES[side].change}>
                  <th scope="row" class="bf-Toned" data-tone={SIDES[side].tone}>
                    {SIDES[side].words}
                  </th>
                  {cells.map((cell, at) => (
                    <td data-mark={differing.includes(at) ? SIDES[side].mark : undefined}>
                      {cell || <em class="bf-Muted">any</em>}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
      {hidden > 0 && <div class="bf-Caption">And {number(hidden)} more.</div>}
    </>
  );
}
