import type { BranchRef } from "../../api/types";
import { Section } from "../controls/Section";
import { Loading, ProblemNotice } from "../Notice";
import type { Edit } from "../sharedCode/kinds";
import { useClient } from "../useCall";
import { useTestRuns } from "./useTestRuns";
import { Findings, Outcome } from "./Verdicts";

/** How the text in an editor goes. It is `outdated` once that has been edited again. */
export function Trial(props: { on: BranchRef; name: string; edit: Edit; turn: number; outdated: boolean }) {
  const { on, name, edit, turn, outdated } = props;
  const client = useClient();
  const { result, problem, loading } = useTestRuns(edit, turn, (reuse, signal) =>
    client.call("test.try", { on, name, edit, glance: reuse }, signal),
  );
  return (
    <div class="bf-Trial" data-outdated={outdated} aria-busy={loading}>
      <Section
        title="Result"
        facts={outdated ? "from before your latest edits" : undefined}
        end={result && <Outcome verdict={result} />}
      >
        {problem ? (
          <ProblemNotice problem={problem} />
        ) : result ? (
          <div class="bf-Card">
            <Findings verdict={result} />
          </div>
        ) : (
          <Loading>Running the test…</Loading>
        )}
      </Section>
    </div>
  );
}
