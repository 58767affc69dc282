import type { Failure } from "../../api/types";
import { Button } from "../controls/Button";
import { useNavigation } from "../navigation";
import { ProblemNotice } from "../Notice";

/** Why a step, or a check on a dataset, failed. Its run has the log and the rows that failed the check. */
export function NodeFailure({ name, failure: { run, problem } }: { name: string; failure: Failure }) {
  const { open } = useNavigation();
  return (
    <section class="bf-Graph-failure" aria-label={`Failure of ${name}`}>
      <div class="bf-Line">
        <span>
          <strong>{name}</strong> failed in run {run}
        </span>
        <Button look="plain" onClick={() => open({ view: "run", at: { id: run } })}>
          Show the run
        </Button>
      </div>
      {problem && <ProblemNotice problem={problem} />}
    </section>
  );
}
