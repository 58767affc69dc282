import type { BranchDiff } from "../api/types";
import { FromTo } from "./Badge";
import { ChangeList } from "./changes/ChangeList";
import { Entry } from "./changes/Entry";
import { Section } from "./controls/Section";
import { Counts } from "./diff/Counts";
import { DatasetDiff } from "./diff/DatasetDiff";
import { Icon } from "./Icon";
import { Notice, Prose } from "./Notice";

export function BranchDiffView({ diff }: { diff: BranchDiff }) {
  const { on, against, changes, datasets, identical, not_run: notRun, closed } = diff;
  return (
    <section class="bf-View" aria-label={`Diff of ${on.branch}`}>
      <header class="bf-Header">
        <Icon name="diff" />
        <span class="bf-Header-title">{on.dataflow}</span>
        <span class="bf-Header-facts">differences</span>
        <span class="bf-Header-end">
          <FromTo from={against} to={on.branch} />
        </span>
      </header>
      {notRun.length > 0 && (
        <Notice tone="warning">
          <div>
            Not run on one side, so not compared: {notRun.join(", ")}.{" "}
            <Prose text="`%run_transform` fills them." />
          </div>
        </Notice>
      )}
      {closed.length > 0 && (
        <Notice tone="warning">Not compared, since you may not read them: {closed.join(", ")}.</Notice>
      )}
      <Section title="Definitions">
        {changes.length > 0 ? (
          <ChangeList changes={changes} />
        ) : (
          <div class="bf-Muted">They are the same on both branches.</div>
        )}
      </Section>
      <Section title="Data">
        <ul class="bf-Entries">
          {datasets.map((info) => {
            const at = { on, against, name: info.dataset, tolerance: diff.tolerance };
            return (
              <Entry
                key={info.dataset}
                icon="table"
                name={info.dataset}
                startOpen={datasets.length === 1}
                end={<Counts counts={info} />}
              >
                <DatasetDiff at={at} given={info} />
              </Entry>
            );
          })}
        </ul>
        {identical.length > 0 && (
          <div class="bf-Muted">
            The same rows on both: {identical.join(", ")}.
            {diff.tolerance > 0 && ` Floats within ${diff.tolerance.toExponential()} count as equal.`}
          </div>
        )}
        {identical.length + datasets.length === 0 && <div class="bf-Muted">There is nothing to compare.</div>}
      </Section>
    </section>
  );
}
