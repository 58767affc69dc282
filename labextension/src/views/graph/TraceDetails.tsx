import type { LineageInfo, TracedColumn } from "../../api/types";
import { Button } from "../controls/Button";
import { Prose } from "../Notice";
import { THROUGH, type Columns } from "./useColumns";

const MOST_NAMED = 60;

/** The trace in words, with what the graph does not draw: other dataflows, checks and assumptions. */
export function TraceDetails({ info, follow }: { info: LineageInfo; follow: Columns["follow"] }) {
  const { dataset, column, upstream, downstream, checks, writers, python, notes } = info;
  const subject = column === null ? dataset : `${dataset}.${column}`;
  const others = { Checks: checks, Writers: writers, "Python, which counts as using every column": python };
  return (
    <section class="bf-Graph-details bf-Trace" aria-label={`Lineage of ${subject}`}>
      <div class="bf-Line">
        <strong>Lineage of {subject}</strong>
        <span class="bf-Trace-column" data-link="value">
          by its values
        </span>
        <span class="bf-Trace-column" data-link="rows">
          by a filter, join, check or Python
        </span>
        <span class="bf-Header-end">
          {column !== null && (
            <Button look="plain" onClick={() => follow(dataset)}>
              Trace all of {dataset}
            </Button>
          )}
          <Button onClick={() => follow()}>End the trace</Button>
        </span>
      </div>
      <div class="bf-Trace-lists">
        <Traced label="Comes from" columns={upstream} />
        <Traced label="Reaches" columns={downstream} />
        {Object.entries(others).map(
          ([label, names]) =>
            names.length > 0 && (
              <div key={label}>
                <span class="bf-Muted">{label}:</span> {names.join(", ")}
              </div>
            ),
        )}
        {notes.map((note) => (
          <div key={note} class="bf-Muted">
            <Prose text={note} />
          </div>
        ))}
      </div>
    </section>
  );
}

function Traced({ label, columns }: { label: string; columns: readonly TracedColumn[] }) {
  return (
    <div role="list" aria-label={label}>
      <span class="bf-Muted">{label}:</span>
      {columns.length === 0 && " no other dataset"}
      {columns.slice(0, MOST_NAMED).map(({ dataset, column, link }) => (
        <span
          key={`${dataset}.${column}`}
          role="listitem"
          class="bf-Trace-column"
          title={`Through ${THROUGH[link]}`}
          data-link={link}
        >
          {dataset}.{column}
        </span>
      ))}
      {columns.length > MOST_NAMED && ` and ${(columns.length - MOST_NAMED).toLocaleString("en")} more`}
    </div>
  );
}
