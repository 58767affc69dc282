import { useLayoutEffect, useState } from "preact/hooks";

import type { RequestInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { Section } from "../controls/Section";
import { counted } from "../format";
import { Loading, ProblemNotice } from "../Notice";
import { useTestRuns } from "../tests/useTestRuns";
import { tally, Verdicts } from "../tests/Verdicts";
import { useClient } from "../useCall";

/** The tests that approval will run, as they go on the merged code. `onFailing` is told how many fail. */
export function Tests({ request, onFailing }: { request: RequestInfo; onFailing: (count: number) => void }) {
  const { id, identity, tests } = request;
  const client = useClient();
  const [turn, setTurn] = useState(0);
  const { result, problem, loading, retry } = useTestRuns([id, identity], turn, (glance, signal) =>
    client.call("request.tests", { id, glance }, signal),
  );
  const waiting = result?.verdicts.some(({ outcome }) => outcome === "waiting");
  const failing = result?.verdicts.filter(({ outcome }) => outcome === "failed").length ?? 0;
  useLayoutEffect(() => {
    onFailing(failing);
    return () => onFailing(0);
  }, [failing, onFailing]);
  return (
    <Section
      title="Tests"
      facts={result && tally(result.verdicts)}
      end={
        waiting && (
          <Button disabled={loading} onClick={() => setTurn(turn + 1)}>
            Run the tests
          </Button>
        )
      }
    >
      {problem ? (
        <ProblemNotice problem={problem} tone="warning" onRetry={retry} />
      ) : result ? (
        <Verdicts verdicts={result.verdicts} />
      ) : (
        <Loading>{`Running ${counted(tests.length, "test")}…`}</Loading>
      )}
    </Section>
  );
}
