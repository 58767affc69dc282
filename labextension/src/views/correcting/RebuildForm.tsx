import { useRef, useState } from "preact/hooks";

import type { DatasetInfo, RunInfo } from "../../api/types";
import { CodeEditor } from "../code/CodeEditor";
import { Button } from "../controls/Button";
import { Checkbox, Form, Radio } from "../controls/Form";
import { Question } from "../controls/Question";
import { useInView } from "../controls/useInView";
import { editOf, metadataOf, type Metadata } from "../dataset/metadata";
import { Loading, Notice, ProblemNotice, Prose } from "../Notice";
import { LinesAboveContext } from "../places";
import { openSql, type SqlStart } from "../query/start";
import { succeeded } from "../run/watching";
import { FollowedRunView } from "../RunView";
import { useUnsavedPart, UnsavedContext } from "../unsaved";
import { useAction } from "../useAction";
import { useAnswer, useClient } from "../useCall";
import { useDraft } from "../useDraft";
import { BEYOND_REACH, erasureArguments, ErasureFields, type Erasure } from "./ErasureFields";
import { RefreshFields } from "./RefreshFields";

/** Only what the user has touched. */
interface Draft extends Erasure {
  readonly byQuery?: boolean;
  readonly query?: string;
  readonly again?: boolean;
  readonly downstream?: boolean;
  readonly settings?: Partial<Metadata>;
}

interface Props {
  readonly dataset: DatasetInfo;
  readonly onDone: (words: string) => Promise<void>;
  readonly onClose: () => void;
}

/** Replaces a dataset by a new one of the same name. */
export function RebuildForm(props: Props) {
  const { on, name } = props.dataset;
  const client = useClient();
  const part = useUnsavedPart();
  const { result, problem, retry } = useAnswer(name, () => openSql(client, { on, dataset: name }));
  if (!result) {
    return problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />;
  }
  return (
    <UnsavedContext.Provider value={part}>
      <LinesAboveContext.Provider value={0}>
        <Fields {...props} start={result} onClose={() => part.guard("The rebuild's form", props.onClose)} />
      </LinesAboveContext.Provider>
    </UnsavedContext.Provider>
  );
}

function Fields({ dataset, start, onDone, onClose }: Props & { start: SqlStart }) {
  const { on, name } = dataset;
  const client = useClient();
  const action = useAction();
  const [draft = {}, setDraft, sent] = useDraft<Draft>("rebuild", on.dataflow, on.branch, name);
  const [asking, setAsking] = useState(false);
  const [run, setRun] = useState<RunInfo>();
  const [repeated, setRepeated] = useState("");
  const element = useRef<HTMLDivElement>(null);
  useInView(element, action.problem);

  const hasStep = !dataset.source && !dataset.orphaned;
  const atOnce = start.branch.role === "draft";
  const { byQuery = !hasStep, query = start.sql, again = false, downstream = false } = draft;
  const several = downstream && !byQuery;
  const saved = metadataOf(dataset);
  const erasure = erasureArguments(draft);
  const change = (changed: Draft) => {
    setDraft({ ...draft, ...changed });
    action.dismiss();
    setAsking(false);
    setRepeated("");
  };
  const rebuild = () =>
    action.perform(async () => {
      setAsking(false);
      setRepeated("");
      setRun(undefined);
      const queued = await client.call("dataset.rebuild", {
        on,
        name: several ? `${name}+` : name,
        metadata: several ? {} : (editOf(saved, draft.settings ?? {}) ?? {}),
        ...(byQuery && { query, again }),
        ...erasure,
      });
      setRun(queued);
      const { steps } = await succeeded(client, queued);
      const notes = steps.flatMap((step) => [...step.notes, ...step.warnings.map((each) => each.message)]);
      if (byQuery && steps.every(({ outcome }) => outcome === "current")) {
        setRepeated(notes.join(" "));
        return;
      }
      const erased = atOnce ? "What it dropped is erased." : "Nothing is erased until a request is approved.";
      const done = `Rebuilt ${name}${several ? " and the steps downstream" : ""} on ${on.branch}.`;
      await onDone([done, ...notes, ...(erasure.erase ? [erased] : [])].join(" "));
      sent();
    });

  return (
    <div ref={element} class="bf-Prompt bf-Rebuild">
      <Form label={`Rebuild ${name}`} onSubmit={erasure.erase && atOnce ? () => setAsking(true) : rebuild}>
        <div>
          <strong>Rebuild {name}</strong>
          <div class="bf-Muted">
            It becomes a new dataset of the same name, with any columns, types and mode.
            {!atOnce && " Approval does the same to production's."}
          </div>
        </div>
        <div class="bf-Line bf-Rebuild-ways" role="radiogroup" aria-label="How to rebuild it">
          <Radio checked={!byQuery} disabled={!hasStep} onChoose={() => change({ byQuery: false })}>
            From its inputs{!hasStep && " (no transformation writes it)"}
          </Radio>
          <Radio checked={byQuery} onChoose={() => change({ byQuery: true })}>
            By a query over its rows
          </Radio>
        </div>
        {byQuery ? (
          <>
            <CodeEditor
              text={query}
              language="sql"
              label={`Query that rebuilds ${name}`}
              placeholder={start.sql}
              complete={(before, after) => client.call("names.sql", { on, before, after })}
              onEdit={(typed) => change({ query: typed })}
            />
            <Checkbox checked={again} onChange={(checked) => change({ again: checked })}>
              <strong>Apply again</strong> if this query has rebuilt it here before
            </Checkbox>
          </>
        ) : (
          <Checkbox checked={downstream} onChange={(checked) => change({ downstream: checked })}>
            <strong>With every step downstream</strong>, each in the mode that it has
          </Checkbox>
        )}
        {!several && (
          <RefreshFields
            shown={{ ...saved, ...draft.settings }}
            onChange={(changed) => change({ settings: { ...draft.settings, ...changed } })}
          />
        )}
        <ErasureFields on={on} name={name} atOnce={atOnce} erasure={draft} onChange={change} />
        {action.busy && run && <FollowedRunView key={run.id} run={run} />}
        {action.problem && <ProblemNotice problem={action.problem} />}
        {repeated && (
          <Notice tone="info">
            <div>
              <Prose text={repeated} />
            </div>
            {!atOnce && <div>Whether that rebuild erases, and what it exempts, is now as set here.</div>}
          </Notice>
        )}
        {asking ? (
          <Question
            title={`Erase from ${name} now?`}
            tone="error"
            confirm={{ label: "Erase for good", onConfirm: rebuild }}
            onClose={() => setAsking(false)}
          >
            A draft has no approval to wait for, so what the rebuild drops is erased at once. This cannot be
            undone. {BEYOND_REACH}
          </Question>
        ) : (
          <div class="bf-Buttons">
            <Button look="primary" disabled={action.busy || (byQuery && query.trim() === "")}>
              {action.busy ? "Working…" : erasure.erase && atOnce ? "Rebuild and erase" : "Rebuild it"}
            </Button>
            <Button disabled={action.busy} onClick={onClose}>
              Cancel
            </Button>
          </div>
        )}
      </Form>
    </div>
  );
}
