import { useState } from "preact/hooks";

import type { CheckWarning, StepInfo } from "../../api/types";
import { Grid } from "../grid/Grid";
import { Notice } from "../Notice";

/** A run that an earlier release saved in a notebook has no such list. */
export function warningsOf(step: Partial<StepInfo>): readonly CheckWarning[] {
  return step.warnings ?? [];
}

/** The checks that failed and stopped nothing. Each one's rows are fetched once they are asked for. */
export function Warnings({ warnings }: { warnings: readonly CheckWarning[] }) {
  return (
    <>
      {warnings.map((warning) => (
        <Warning key={warning.check} warning={warning} />
      ))}
    </>
  );
}

function Warning({ warning: { check, message, rows } }: { warning: CheckWarning }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Notice tone="warning">
        <div class="bf-CheckWarning">
          <span>{message}</span>
          {rows && (
            <button class="bf-Button bf-Button-plain" aria-expanded={open} onClick={() => setOpen(!open)}>
              {open ? "Hide the rows" : "Show the rows"}
            </button>
          )}
        </div>
      </Notice>
      {open && rows && (
        <section class="bf-Card" aria-label={`Rows that failed ${check}`}>
          <Grid key={rows.token} rows={rows} />
        </section>
      )}
    </>
  );
}
