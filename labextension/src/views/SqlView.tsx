import { useState } from "preact/hooks";

import { Place } from "./Badge";
import { CodeEditor } from "./code/CodeEditor";
import { Button } from "./controls/Button";
import { OWN_KEYS } from "./controls/Form";
import { counted } from "./format";
import { Grid } from "./grid/Grid";
import { Icon } from "./Icon";
import { Loading, Notice, OutOfDate, ProblemNotice } from "./Notice";
import { Origins } from "./Origins";
import { LinesAboveContext } from "./places";
import { Export } from "./query/Export";
import { SaveQuery } from "./query/SaveQuery";
import type { SqlStart } from "./query/start";
import { useQuery, type Querying } from "./query/useQuery";
import { useClient } from "./useCall";
import { useDraft } from "./useDraft";
import { useLatest } from "./useLatest";

/** The Query panel: SQL that is typed here, and its rows. */
export function SqlView({ on, dataset, branch, sql: first }: SqlStart) {
  const client = useClient();
  const query = useQuery(on);
  const [draft, setDraft] = useDraft<string>("query", on.dataflow, on.branch, dataset ?? "");
  // The text that it would be no loss to close the panel on.
  const [safe, setSafe] = useState(first);
  const [saving, setSaving] = useState(false);
  const sql = draft ?? safe;
  const latest = useLatest(sql);
  const blank = sql.trim() === "";
  const { answered } = query;
  const edited = answered !== undefined && answered.sql.trim() !== sql.trim();

  const edit = (text: string, harmless = safe) => {
    setSafe(text.trim() === "" ? text : harmless);
    setDraft(text.trim() === "" || text === harmless ? undefined : text);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && event.shiftKey && !blank) {
      query.run(sql);
    }
  };

  return (
    <LinesAboveContext.Provider value={0}>
      <section class="bf-View bf-Sql" aria-label="Query" data-edited={edited}>
        <header class="bf-Header">
          <Icon name="query" />
          <span class="bf-Header-title">Query</span>
          <Place on={on} role={branch.role} />
        </header>
        <div {...OWN_KEYS} onKeyDown={onKeyDown}>
          <CodeEditor
            text={sql}
            language="sql"
            label="SQL"
            placeholder="select … from a_dataset where a_column >= $a_variable"
            complete={(before, after) => client.call("names.sql", { on, before, after })}
            onEdit={edit}
          />
        </div>
        <div class="bf-Actions">
          <Button look="primary" title="Shift+Enter" disabled={blank} onClick={() => query.run(sql)}>
            Run
          </Button>
          <Button disabled={!query.running} onClick={query.cancel}>
            Cancel
          </Button>
          <Button look="plain" disabled={blank} onClick={() => setSaving(true)}>
            Save as a transformation
          </Button>
          {answered && client.download && (
            <Export
              rows={answered.info.rows}
              name={dataset ?? "query"}
              disabled={edited}
              download={client.download}
            />
          )}
        </div>
        {saving && (
          <SaveQuery
            on={on}
            sql={sql}
            onSaved={(saved) => edit(latest.current, saved)}
            onClose={() => setSaving(false)}
          />
        )}
        <Outcome query={query} edited={edited} />
      </section>
    </LinesAboveContext.Provider>
  );
}

function Outcome({ query, edited }: { query: Querying; edited: boolean }) {
  const { answered, running, cancelled, problem, refresh } = query;
  if (!answered) {
    return running ? (
      <Loading>Running…</Loading>
    ) : problem ? (
      <ProblemNotice problem={problem} />
    ) : (
      <div class="bf-Empty">
        {cancelled ? "The query was cancelled." : "Shift+Enter runs the query. Ctrl+Space lists names."}
      </div>
    );
  }
  const { rows, origins } = answered.info;
  return (
    <>
      <OutOfDate refresher={{ problem, refresh }} />
      {cancelled && (
        <Notice tone="warning">These rows may be out of date, until you run the query again.</Notice>
      )}
      <div class="bf-Sql-facts">
        <span class="bf-Toned" data-tone={edited ? "warning" : "neutral"} aria-live="polite">
          {edited
            ? "These rows are from before your edit. Run the query again."
            : `${counted(rows.row_count, "row")} · ${counted(rows.columns.length, "column")}`}
        </span>
        {running && <span class="bf-Sql-updating">Updating…</span>}
        <span class="bf-Header-end">
          <Origins origins={origins} />
        </span>
      </div>
      <Grid rows={rows} fill />
    </>
  );
}
