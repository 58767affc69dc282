import { useState } from "preact/hooks";

import { problemOf } from "../api/client";
import { IMPORT_OPTIONS } from "../api/options";
import type { BranchInfo, DatasetSummary, Mode, Problem, RunInfo } from "../api/types";
import { RunBeneath } from "./authoring/RunBeneath";
import { Place } from "./Badge";
import { Button } from "./controls/Button";
import { Field, Form, TextField } from "./controls/Form";
import { Question } from "./controls/Question";
import { WatchForm } from "./dataset/WatchForm";
import { counted } from "./format";
import { Icon } from "./Icon";
import { useLive, useLiveAnswer } from "./live";
import { useNavigation } from "./navigation";
import { OutOfDate, ProblemNotice } from "./Notice";
import { fittedToMode } from "./options/modes";
import { OptionFields } from "./options/OptionFields";
import { argumentsOf, type Values } from "./options/values";
import { succeeded } from "./run/watching";
import { useUnsaved } from "./unsaved";
import { useAction } from "./useAction";
import { useClient } from "./useCall";
import { useRefresh } from "./useRefresh";

/** It must be chosen before the rows arrive, so it is not folded away. */
const OPTIONS = IMPORT_OPTIONS.map((each) => (each.name === "sensitivity" ? { ...each, group: null } : each));

function nameFor(file: File): string {
  return file.name.toLowerCase().replace(/\..*/, "").replace(/\W+/g, "_");
}

/** Several are one import. */
function described(files: readonly File[]) {
  return files.length > 1
    ? { filename: counted(files.length, "file"), files: files.map(({ name, size }) => [name, size] as const) }
    : { filename: files[0]?.name };
}

const FATES: Record<Mode, (rows: string) => string> = {
  replace: (rows) => `The file replaces its ${rows}.`,
  append: (rows) => `The file is added to its ${rows}.`,
  upsert: (rows) => `The file updates its ${rows} by key, and adds new keys.`,
  history: (rows) => `What the file changes is added to its ${rows}, as versions.`,
};

/** What the import will do to the dataset of that name. */
function fateOf(existing: DatasetSummary | undefined): string {
  if (!existing) {
    return "New, or one to refresh.";
  }
  const { name, source, mode, origin, row_count: count } = existing;
  if (!source && !existing.orphaned) {
    return `${name} exists, and a transformation writes it.`;
  }
  return origin.inherited && mode !== "replace"
    ? `${name} is inherited. Unless you clone it first, this branch's copy starts from the file alone.`
    : `${name} exists. ${FATES[mode](counted(count, "row"))}`;
}

export function ImportView({ branch: first }: { branch: BranchInfo }) {
  const [branch, setBranch] = useState(first);
  const on = { dataflow: branch.dataflow, branch: branch.name };
  const client = useClient();
  // A draft can become production while this is open.
  const refresher = useRefresh({
    load: () => client.call("branch.get", { on }),
    onLoad: setBranch,
  });
  const { open } = useNavigation();
  const action = useAction();
  const [files, setFiles] = useState<readonly File[]>([]);
  const [file] = files;
  const [watching, setWatching] = useState(false);
  const [sent, setSent] = useState<File>();
  useUnsaved(() => file !== undefined && file !== sent);
  /** What the form held when Import was last pressed. */
  const [tried, setTried] = useState<{ filename?: string; name?: string; changed: Values }>();
  const [typedName, setName] = useState<string>();
  const [changed, setChanged] = useState<Values>({});
  const [failure, setFailure] = useState<Problem>();
  const [run, setRun] = useState<RunInfo>();
  const [imported, setImported] = useState<string>();
  const name = typedName ?? (file ? nameFor(file) : "");

  const known = useLive("dataset.list", { on });
  const named = (datasets?: readonly DatasetSummary[]) =>
    datasets?.find((each) => each.name.toLowerCase() === name.trim().toLowerCase());
  const existing = named(known.result);
  const optionsOf = async (dataset?: DatasetSummary): Promise<Values> =>
    dataset?.source ? client.call("dataset.import_options", { on, name: dataset.name }) : {};
  const kept = useLiveAnswer(existing?.name ?? "", () => optionsOf(existing)).result;
  const [atRisk, setAtRisk] = useState<DatasetSummary>();

  const choose = (chosen: readonly File[]) => {
    const [next] = chosen;
    // What was used for one file says nothing about another. What has been set since is meant for this one.
    if (next && tried && next.name !== tried.filename) {
      setName(typedName === tried.name ? undefined : typedName);
      setChanged(
        Object.fromEntries(Object.entries(changed).filter(([key, value]) => value !== tried.changed[key])),
      );
      setTried(undefined);
    }
    setAtRisk(undefined);
    setFiles(chosen);
    action.dismiss();
  };
  const submit = (confirmed: boolean) =>
    action.perform(async () => {
      setAtRisk(undefined);
      setTried({ filename: file?.name, name: typedName, changed });
      if (!confirmed) {
        const [{ role }, datasets] = await Promise.all([
          client.call("branch.get", { on }),
          client.call("dataset.list", { on }),
        ]);
        const target = named(datasets);
        if (role === "production" && target?.source && target.mode === "replace") {
          setAtRisk(target);
          return;
        }
      }
      setRun(undefined);
      setImported(undefined);
      setFailure(undefined);
      const given = argumentsOf(OPTIONS, fittedToMode(changed, kept ?? {}), {});
      const args = { on, name: name.trim(), ...described(files), ...given };
      const queued = file && (await client.upload?.(args, ...files));
      if (queued) {
        setRun(queued);
        setSent(file);
        // The run's own screen says why it failed.
        await succeeded(client, queued).then(
          () => setImported(args.name),
          (error: unknown) => setFailure(problemOf(error)),
        );
      }
    });

  return (
    <>
      <section class="bf-View" aria-label="Import a file">
        <header class="bf-Header">
          <Icon name="upload" />
          <span class="bf-Header-title">Import a file</span>
          <Place on={on} role={branch.role} />
        </header>
        <OutOfDate refresher={refresher} />
        <Form label="File to import" onSubmit={() => submit(false)}>
          <Field
            label="File"
            help="CSV, Excel, JSON or Parquet. Choose one or several, or drop them here."
            wide
          >
            <input
              type="file"
              multiple
              class="bf-File"
              aria-label="File"
              // A browser reports no change when the same file is chosen again, as it must be once it is edited.
              onClick={({ currentTarget }) => {
                currentTarget.value = "";
                setFiles([]);
              }}
              onChange={({ currentTarget }) => choose(Array.from(currentTarget.files ?? []))}
            />
          </Field>
          <TextField
            label="Dataset"
            help={fateOf(existing)}
            value={name}
            onChange={(next) => {
              setName(next);
              setAtRisk(undefined);
            }}
          />
          <OptionFields
            options={OPTIONS}
            values={{ ...kept, ...changed }}
            problem={action.problem ?? failure}
            onChange={(more) => setChanged({ ...changed, ...more })}
          />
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
            <Button
              look="plain"
              title="Have each run take the new files of a folder"
              expanded={watching}
              onClick={() => setWatching(!watching)}
            >
              Watch a folder
            </Button>
          </div>
        </Form>
        {watching && (
          <WatchForm
            on={on}
            onSaved={(saved) => open({ view: "dataset", at: { on, name: saved.name } })}
            onClose={() => setWatching(false)}
          />
        )}
        {atRisk && (
          <Question
            title={`Replace ${atRisk.name} in production?`}
            tone="error"
            confirm={{ label: "Replace its rows", action, onConfirm: () => submit(true) }}
            onClose={() => setAtRisk(undefined)}
          >
            The rows of {described(files).filename} will take the place of its{" "}
            {counted(atRisk.row_count, "row")}, which stay in its history.
          </Question>
        )}
      </section>
      {run && <RunBeneath key={run.id} run={run} />}
    </>
  );
}
