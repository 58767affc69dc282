import { useState } from "preact/hooks";

import type { DatasetInfo } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { counted, when } from "../format";
import { Grid } from "../grid/Grid";
import { useLive } from "../live";
import { Loading, ProblemNotice } from "../Notice";
import { useCall } from "../useCall";
import { restore, type Deed } from "./deeds";

const VERSIONS_AT_A_TIME = 25;

export function History({ dataset, onAsk }: { dataset: DatasetInfo; onAsk: (deed: Deed) => void }) {
  const { on, name } = dataset;
  const [limit, setLimit] = useState(VERSIONS_AT_A_TIME);
  const [viewed, setViewed] = useState<number>();
  const { result: versions, problem, retry } = useLive("dataset.history", { on, name, limit });
  if (!versions) {
    return problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />;
  }
  if (versions.length === 0) {
    return <div class="bf-Empty">It has not been written on {on.branch} yet.</div>;
  }
  return (
    <>
      <ul class="bf-List bf-History">
        {versions.map((version, index) => (
          <li key={version.number} aria-label={`Version ${version.number}`}>
            <div class="bf-Line">
              <strong>Version {version.number}</strong>
              {index === 0 && <Badge tone="info">latest</Badge>}
              <span>
                {counted(version.row_count, "row")} · {counted(version.columns, "column")}
              </span>
              <span class="bf-Muted">
                {version.kind === "run" ? "run" : `${version.kind}, run`} {version.run} by {version.user} ·{" "}
                {when(version.created)}
              </span>
              <span class="bf-Header-end">
                {index > 0 && (
                  <span data-refused={dataset.refusals.restore !== null}>
                    <Button
                      title={dataset.refusals.restore ?? undefined}
                      onClick={() => onAsk(restore(dataset, version))}
                    >
                      Restore
                    </Button>
                  </span>
                )}
                <Button
                  expanded={viewed === version.number}
                  onClick={() => setViewed(viewed === version.number ? undefined : version.number)}
                >
                  View
                </Button>
              </span>
            </div>
            {viewed === version.number && <EarlierRows dataset={dataset} version={version.number} />}
          </li>
        ))}
      </ul>
      {versions.length === limit && (
        <footer class="bf-Footer">
          <Button look="plain" onClick={() => setLimit(limit + VERSIONS_AT_A_TIME)}>
            Show earlier versions
          </Button>
        </footer>
      )}
    </>
  );
}

function EarlierRows({ dataset: { on, name }, version }: { dataset: DatasetInfo; version: number }) {
  const { result, problem, retry } = useCall("dataset.open", { on, name, version });
  return (
    <div class="bf-Card">
      {result ? (
        <Grid rows={result.rows} />
      ) : problem ? (
        <ProblemNotice problem={problem} onRetry={retry} />
      ) : (
        <Loading />
      )}
    </div>
  );
}
