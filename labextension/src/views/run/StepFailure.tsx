import type { StepInfo } from "../../api/types";
import { counted } from "../format";
import { Grid } from "../grid/Grid";
import { ProblemNotice } from "../Notice";

/** Why a step failed, with the rows that failed a check. */
export function StepFailure({ step: { problem, offending } }: { step: StepInfo }) {
  if (!offending) {
    return problem && <ProblemNotice problem={problem} />;
  }
  // The lines after the first are a sample of the rows, for where there is no grid.
  const brief = problem && { ...problem, message: problem.message.split("\n")[0] ?? "" };
  return (
    <>
      {brief && <ProblemNotice problem={brief} />}
      <section class="bf-Card" aria-label="Rows that failed the check">
        <div class="bf-Caption">The {counted(offending.row_count, "row")} that failed the check</div>
        <Grid key={offending.token} rows={offending} />
      </section>
    </>
  );
}
