import { useState } from "preact/hooks";

import type { BranchInfo, DatasetSummary, Mode, RunInfo, Sensitivity } from "../api/types";
import { Place } from "./Badge";
import { Button } from "./controls/Button";
import { Checkbox, Field, Form, TextField } from "./controls/Form";
import { Picker } from "./controls/Picker";
import { Question } from "./controls/Question";
import { counted } from "./format";
import { Icon } from "./Icon";
import { useNavigation } from "./navigation";
import { OutOfDate, ProblemNotice } from "./Notice";
import { succeeded } from "./run/watching";
import { FollowedRunView } from "./RunView";
import { useAction } from "./useAction";
import { useAnswer, useClient } from "./useCall";
import { useRefresh } from "./useRefresh";

const MODES: readonly Mode[] = ["replace", "append"];
const LEVELS: readonly Sensitivity[] = ["public", "internal", "confidential", "restricted"];
/** Each option's label and example. */
const OPTIONS = {
  separator: ["Separator", "; or tab"],
  quote: ["Quote", "' or none"],
  encoding: ["Encoding", "cp1252"],
  header: ["Header line", "3 or none"],
  footer: ["Footer rows", "2"],
  decimal: ["Decimal mark", "point or comma"],
  dates: ["Order of dates", "dmy, mdy or ymd"],
  sheet: ["Sheet", "A name or a number"],
  records: ["Path to JSON rows", "data.items"],
  member: ["File in a zip", "orders.csv"],
} as const;

function nameFor(file: File): string {
  return file.name.toLowerCase().replace(/\..*/, "").replace(/\W+/g, "_");
}

/** What the import will do to the dataset of that name. */
function fateOf(existing: DatasetSummary | undefined): string {
  if (!existing) {
    return "New, or one to refresh.";
  }
  const { name, source, mode, row_count: count } = existing;
  const rows = counted(count, "row");
  return !source && !existing.orphaned
    ? `${name} exists, and a transformation writes it.`
    : `${name} exists. The file ${mode === "replace" ? "replaces" : "is added to"} its ${rows}.`;
}

export function ImportView({ branch: first }: { branch: BranchInfo }) {
  const [branch, setBranch] = useState(first);
  const [refreshes, setRefreshes] = useState(0);
  const on = { dataflow: branch.dataflow, branch: branch.name };
  const client = useClient();
  // A draft can become production while this is open.
  const refresher = useRefresh({
    dataflow: on.dataflow,
    follow: true,
    load: () => client.call("branch.get", { on }),
    onLoad(latest) {
      setBranch(latest);
      setRefreshes((count) => count + 1);
    },
  });
  const { open } = useNavigation();
  const action = useAction();
  const [file, setFile] = useState<File>();
  const [chosenName, setChosenName] = useState<string>();
  const [typedName, setName] = useState<string>();
  const [metadata, setMetadata] = useState<{ mode?: Mode; sensitivity?: Sensitivity }>({});
  const [options, setOptions] = useState<Record<string, string | undefined>>({});
  const [again, setAgain] = useState(false);
  const [overwrite, setOverwrite] = useState(false);
  const [run, setRun] = useState<RunInfo>();
  const [imported, setImported] = useState<string>();
  const name = typedName ?? (file ? nameFor(file) : "");

  const known = useAnswer(`${refreshes}`, () => client.call("dataset.list", { on }));
  const named = (datasets?: readonly DatasetSummary[]) =>
    datasets?.find((each) => each.name.toLowerCase() === name.trim().toLowerCase());
  const [atRisk, setAtRisk] = useState<DatasetSummary>();

  const choose = (next?: File) => {
    // What was set for one file says nothing about another.
    if (next && chosenName !== undefined && next.name !== chosenName) {
      setName(undefined);
      setMetadata({});
      setOptions({});
      setAgain(false);
      setOverwrite(false);
    }
    setChosenName(next?.name ?? chosenName);
    setAtRisk(undefined);
    setFile(next);
    action.dismiss();
  };
  const submit = (confirmed: boolean) =>
    action.perform(async () => {
      setAtRisk(undefined);
      if (!confirmed) {
        const [{ role }, datasets] = await Promise.all([
          client.call("branch.get", { on }),
          client.call("dataset.list", { on }),
        ]);
        const existing = named(datasets);
        if (role === "production" && existing?.source && existing.mode === "replace") {
          setAtRisk(existing);
          return;
        }
      }
      setRun(undefined);
      setImported(undefined);
      const args = { on, name: name.trim(), filename: file?.name, options, metadata, again, overwrite };
      const queued = file && (await client.upload?.(args, file));
      if (queued) {
        setRun(queued);
        // The run's own screen says why it failed.
        await succeeded(client, queued).then(
          () => setImported(args.name),
          () => undefined,
        );
      }
    });

  return (
    <>
      <section ref={refresher.ref} class="bf-View" aria-label="Import a file">
        <header class="bf-Header">
          <Icon name="upload" />
          <span class="bf-Header-title">Import a file</span>
          <Place on={on} role={branch.role} />
        </header>
        <OutOfDate refresher={refresher} />
        <Form label="File to import" onSubmit={() => submit(false)}>
          <Field label="File" help="CSV, Excel, JSON or Parquet. Choose one, or drop it here." wide>
            <input
              type="file"
              class="bf-File"
              aria-label="File"
              // A browser reports no change when the same file is chosen again, as it must be once it is edited.
              onClick={({ currentTarget }) => {
                currentTarget.value = "";
                setFile(undefined);
              }}
              onChange={({ currentTarget }) => choose(currentTarget.files?.[0])}
            />
          </Field>
          <TextField
            label="Dataset"
            help={fateOf(named(known.result))}
            value={name}
            onChange={(next) => {
              setName(next);
              setAtRisk(undefined);
            }}
          />
          <Field label="Refresh mode">
            <Picker
              label="Refresh mode"
              value={metadata.mode ?? ""}
              placeholder="As before, or replace"
              options={MODES}
              onChange={(mode) => setMetadata({ ...metadata, mode })}
            />
          </Field>
          <Field label="Sensitivity">
            <Picker
              label="Sensitivity"
              value={metadata.sensitivity ?? ""}
              placeholder="As before, or internal"
              options={LEVELS}
              onChange={(sensitivity) => setMetadata({ ...metadata, sensitivity })}
            />
          </Field>
          <details class="bf-Details">
            <summary>How to read it, if the file leaves doubt</summary>
            <div class="bf-Form">
              {Object.entries(OPTIONS).map(([option, [label, example]]) => (
                <TextField
                  key={option}
                  label={label}
                  placeholder={example}
                  value={options[option] ?? ""}
                  onChange={(value) => setOptions({ ...options, [option]: value || undefined })}
                />
              ))}
              <Checkbox checked={again} onChange={setAgain}>
                Make a new batch even if these rows were imported before
              </Checkbox>
              <Checkbox checked={overwrite} onChange={setOverwrite}>
                Drop the earlier batches that an append step has yet to take
              </Checkbox>
            </div>
          </details>
          {action.problem && <ProblemNotice problem={action.problem} />}
          <div class="bf-Buttons">
            <Button look="primary" disabled={action.busy || !file || !name.trim()}>
              {action.busy ? "Importing…" : "Import"}
            </Button>
            {imported && (
              <Button onClick={() => open({ view: "dataset", at: { on, name: imported } })}>
                Preview {imported}
              </Button>
            )}
          </div>
        </Form>
        {atRisk && (
          <Question
            title={`Replace ${atRisk.name} in production?`}
            tone="error"
            confirm={{ label: "Replace its rows", action, onConfirm: () => submit(true) }}
            onClose={() => setAtRisk(undefined)}
          >
            The rows of {file?.name} will take the place of its {counted(atRisk.row_count, "row")}, which stay
            in its history.
          </Question>
        )}
      </section>
      {run && <FollowedRunView key={run.id} run={run} />}
    </>
  );
}
