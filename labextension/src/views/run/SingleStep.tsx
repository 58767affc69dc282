import type { RunInfo, RunKind, StepInfo } from "../../api/types";
import { capitalized, counted } from "../format";
import { Prose } from "../Notice";
import { Notes } from "./Notes";
import { StepFailure } from "./StepFailure";
import { Warnings, warningsOf } from "./Warnings";

/** The runs that do one thing to one dataset, whose name follows these words. */
const DEEDS: Partial<Record<RunKind, string>> = {
  import: "Import into",
  reset: "Reset",
  clone: "Clone",
  discard: "Discard the copy of",
  restore: "Restore",
  "drop-column": "Delete a column of",
  delete: "Delete",
  rename: "Rename",
};

export function singleStep({ kind, steps }: RunInfo): StepInfo | undefined {
  return kind in DEEDS && steps.length === 1 ? steps[0] : undefined;
}

export function titleOf(run: RunInfo): string {
  const step = singleStep(run);
  if (step) {
    return `${DEEDS[run.kind] ?? ""} ${step.name}`;
  }
  return run.kind === "run" ? `Run ${run.id}` : capitalized(run.kind.replace("-", " "));
}

/** What such a run did, in sentences. A table of steps would say nothing that its title has not. */
export function SingleStep({ run, step }: { run: RunInfo; step: StepInfo }) {
  const imported =
    run.kind === "import" && step.rows !== null && `${counted(step.rows, "row")} ${step.reason}.`;
  const going =
    step.outcome === "running" && (run.kind === "import" ? `Reading ${step.reason}…` : "Working…");
  const first = going || imported;
  return (
    <div class="bf-SingleStep">
      {first && (
        <div>
          <Prose text={first} />
        </div>
      )}
      <Notes step={step} leading={!first} />
      <Warnings warnings={warningsOf(step)} />
      <StepFailure step={step} />
    </div>
  );
}
