import { useState } from "preact/hooks";

import type { DatasetInfo, FileState, RunInfo, WatchedFile } from "../../api/types";
import { RunBeneath } from "../authoring/RunBeneath";
import { Badge, type Tone } from "../Badge";
import { Button } from "../controls/Button";
import { capitalized, counted, number } from "../format";
import { Icon } from "../Icon";
import { useLive } from "../live";
import { Loading, Notice, ProblemNotice, Prose } from "../Notice";
import type { Values } from "../options/values";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { WatchForm } from "./WatchForm";

const FILES_AT_A_TIME = 25;
const TONES: Record<FileState, Tone> = {
  taken: "success",
  empty: "neutral",
  repeat: "warning",
  skipped: "neutral",
  new: "info",
  "being written": "info",
  changed: "warning",
  late: "warning",
  unreadable: "error",
};
const CAN_BE_TAKEN: readonly FileState[] = ["new", "changed", "late", "repeat", "skipped", "being written"];
const CAN_BE_SKIPPED: readonly FileState[] = [
  "new",
  "changed",
  "late",
  "repeat",
  "unreadable",
  "being written",
];

interface Props {
  readonly dataset: DatasetInfo;
  readonly onSaved: (words: string) => Promise<void>;
}

/** A source's watch, and the files in its folder. */
export function Files({ dataset, onSaved }: Props) {
  const { on, name, watch, refusals } = dataset;
  const client = useClient();
  const action = useAction();
  const [editing, setEditing] = useState<Values>();
  const stop = () =>
    action.perform(async () => {
      await client.call("dataset.unwatch", { on, name });
      await onSaved(`${name} no longer watches ${watch}, and keeps its rows.`);
    });
  const edit = () =>
    action.perform(async () =>
      setEditing(watch ? (await client.call("dataset.files", { on, name, limit: 0 })).options : {}),
    );
  return (
    <>
      <div class="bf-Actions">
        <span>
          {watch ? (
            <>
              It watches <code>{watch}</code>
            </>
          ) : (
            "It watches no folder."
          )}
        </span>
        <span class="bf-Header-end" data-refused={refusals.edit !== null}>
          <Button look="plain" title={refusals.edit ?? undefined} onClick={edit}>
            {watch ? "Change the watch" : "Watch a folder"}
          </Button>
          {watch && (
            <Button look="plain" title={refusals.edit ?? undefined} onClick={stop}>
              Stop watching
            </Button>
          )}
        </span>
      </div>
      {action.problem && <ProblemNotice problem={action.problem} />}
      {editing && (
        <WatchForm
          {...{ on, name }}
          values={editing}
          onSaved={({ notes }) => onSaved(notes.join(" "))}
          onClose={() => setEditing(undefined)}
        />
      )}
      {watch && <Folder key={watch} dataset={dataset} />}
    </>
  );
}

function Folder({ dataset: { on, name } }: { dataset: DatasetInfo }) {
  const client = useClient();
  const action = useAction();
  const [limit, setLimit] = useState(FILES_AT_A_TIME);
  const [run, setRun] = useState<RunInfo>();
  const { result: info, problem, retry } = useLive("dataset.files", { on, name, limit });
  if (!info) {
    return problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />;
  }
  const start = (call: () => Promise<RunInfo>) => action.perform(async () => setRun(await call()));
  const settle = (file: WatchedFile, take: boolean) =>
    start(() => client.call("dataset.settle_files", { on, name, files: [file.name], take }));
  const counts = Object.entries(info.counts);
  return (
    <>
      <div class="bf-Actions">
        <Button
          disabled={action.busy}
          onClick={() => start(() => client.call("run.start", { on, targets: [name] }))}
        >
          <Icon name="play" /> Take new files
        </Button>
        <Button look="plain" onClick={retry}>
          Look again
        </Button>
        <span class="bf-Muted">
          {counts.map(([state, count]) => `${number(count)} ${state}`).join(" · ")}
        </span>
      </div>
      {!info.takes_unasked && (
        <Notice tone="info">The watch is production's, so this branch takes files only when asked.</Notice>
      )}
      {info.trouble && (
        <Notice tone="error">
          <div>
            <Prose text={info.trouble} />
          </div>
        </Notice>
      )}
      {action.problem && <ProblemNotice problem={action.problem} />}
      {run && <RunBeneath key={run.id} run={run} />}
      {counts.length === 0 && !info.trouble && <div class="bf-Empty">No file matches yet.</div>}
      <ul class="bf-List bf-History" aria-label="Watched files">
        {info.files.map((file) => (
          <li key={file.name} aria-label={file.name}>
            <div class="bf-Line">
              <strong>{file.name}</strong>
              <Badge tone={TONES[file.state]}>{file.state}</Badge>
              <span class="bf-Muted">
                {[counted(file.size, "byte"), capitalized(file.why)].filter(Boolean).join(" · ")}
              </span>
              <span class="bf-Header-end">
                {CAN_BE_TAKEN.includes(file.state) && (
                  <Button
                    title="Import it now. Rows that it has appended before stay, so a file that has only grown adds the rest."
                    disabled={action.busy}
                    onClick={() => settle(file, true)}
                  >
                    Take
                  </Button>
                )}
                {CAN_BE_SKIPPED.includes(file.state) && (
                  <Button
                    title="Leave it out, for as long as it stays as it is"
                    disabled={action.busy}
                    onClick={() => settle(file, false)}
                  >
                    Skip
                  </Button>
                )}
              </span>
            </div>
          </li>
        ))}
      </ul>
      {info.files.length === limit && (
        <footer class="bf-Footer">
          <Button look="plain" onClick={() => setLimit(limit + FILES_AT_A_TIME)}>
            Show more files
          </Button>
        </footer>
      )}
    </>
  );
}
