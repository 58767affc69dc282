import { useState } from "preact/hooks";

import type { StepsPreview } from "../../api/types";
import { CodeText } from "../code/CodeText";
import { Tabs } from "../controls/Tabs";
import { counted } from "../format";
import { Grid } from "../grid/Grid";
import { Loading, ProblemNotice } from "../Notice";
import type { Answer } from "../useCall";

const TABS = ["Rows", "SQL", "YAML"] as const;

/** The rows after step number `upto`, and what all the steps come to. */
export function StepsResult({ answer, upto }: { answer: Answer<StepsPreview | null>; upto: number }) {
  const { result: preview, problem, loading, retry } = answer;
  const [tab, setTab] = useState<(typeof TABS)[number]>("Rows");
  const rows = preview?.rows;
  return (
    <div class="bf-Steps-result" aria-busy={loading}>
      <div class="bf-Toolbar">
        <Tabs names={TABS} current={tab} onChange={setTab} />
        {rows && tab === "Rows" && (
          <span class="bf-Header-end bf-Muted">
            {loading
              ? "Updating…"
              : `A preview of ${counted(rows.row_count, "row")} after step ${Math.min(upto, preview.columns.length)}`}
          </span>
        )}
      </div>
      {problem && <ProblemNotice problem={problem} onRetry={retry} />}
      {preview?.problem && (
        <ProblemNotice
          problem={preview.problem}
          tone="warning"
          onRetry={preview.problem.kind === "Refused" ? retry : undefined}
        />
      )}
      <div role="tabpanel" aria-label={tab}>
        {!preview ? (
          loading ? (
            <Loading />
          ) : (
            !problem && <div class="bf-Empty">Choose a dataset, and its rows show here.</div>
          )
        ) : tab === "Rows" ? (
          rows && <Grid rows={rows} fill />
        ) : tab === "SQL" ? (
          <CodeText text={preview.sql} language="sql" label="Compiled SQL" />
        ) : (
          <CodeText text={preview.code} language="steps" label="Steps as YAML" />
        )}
      </div>
    </div>
  );
}
