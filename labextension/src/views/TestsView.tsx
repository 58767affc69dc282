import { useState } from "preact/hooks";

import type { BranchRef } from "../api/types";
import { Place } from "./Badge";
import { Button } from "./controls/Button";
import { Section } from "./controls/Section";
import { counted } from "./format";
import { Icon } from "./Icon";
import { useNavigation } from "./navigation";
import { Loading, ProblemNotice } from "./Notice";
import { useTestRuns } from "./tests/useTestRuns";
import { tally, Verdicts } from "./tests/Verdicts";
import { useClient } from "./useCall";

/** How all the tests of a branch go. */
export function TestsView({ on }: { on: BranchRef }) {
  const client = useClient();
  const { open } = useNavigation();
  const [turn, setTurn] = useState(0);
  const { result, problem, loading, retry } = useTestRuns(on, turn, (reuse, signal) =>
    client.call("test.run", { on, reuse }, signal),
  );
  return (
    <section class="bf-View bf-Tests" aria-label={`Tests on ${on.branch}`} aria-busy={loading}>
      <header class="bf-Header">
        <Icon name="test" />
        <span class="bf-Header-title">Tests</span>
        <Place on={on} />
      </header>
      {problem ? (
        <ProblemNotice problem={problem} onRetry={retry} />
      ) : !result ? (
        <Loading>Running the tests…</Loading>
      ) : (
        <Section
          title={counted(result.verdicts.length, "test")}
          facts={tally(result.verdicts)}
          end={
            <Button disabled={loading} onClick={() => setTurn(turn + 1)}>
              Run again
            </Button>
          }
        >
          <Verdicts
            verdicts={result.verdicts}
            actions={({ name, step }) => (
              <div class="bf-Actions">
                <Button look="plain" onClick={() => open({ view: "shared", at: { on, kind: "test", name } })}>
                  <Icon name="test" /> Edit the test
                </Button>
                <Button look="plain" onClick={() => open({ view: "code", at: { on, name: step } })}>
                  <Icon name="code" /> Edit {step}
                </Button>
              </div>
            )}
          />
        </Section>
      )}
    </section>
  );
}
