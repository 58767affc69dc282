import { useState } from "preact/hooks";

import type { DatasetInfo, RunInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { undoRebuild, type Deed } from "../dataset/deeds";
import { useNavigation } from "../navigation";
import { Notice, ProblemNotice } from "../Notice";
import { FollowedRunView } from "../RunView";
import { useAction } from "../useAction";
import { useClient } from "../useCall";

/** Where a dataset's rebuild stands on this branch, with what can be done about it. */
export function RebuildStatus({ dataset, onAsk }: { dataset: DatasetInfo; onAsk: (deed: Deed) => void }) {
  const { on, name, awaits, can_undo_rebuild: undoable } = dataset;
  const client = useClient();
  const { open } = useNavigation();
  const action = useAction();
  const [run, setRun] = useState<RunInfo>();
  const start = () =>
    action.perform(async () => setRun(await client.call("run.start", { on, targets: [`${name}+`] })));
  if (awaits === "update") {
    return (
      <Notice tone="warning">
        <div class="bf-Line">
          Production has rebuilt {name}. It cannot be written on {on.branch} until the branch is updated.
          <Button onClick={() => open({ view: "update", at: { on } })}>Update</Button>
        </div>
      </Notice>
    );
  }
  return awaits || undoable ? (
    <>
      <Notice tone={awaits ? "warning" : "info"}>
        <div class="bf-Line">
          {name} {awaits ? "has yet to be" : "was"} rebuilt on {on.branch}.
          {awaits && (
            <Button disabled={action.busy} onClick={start}>
              Run with downstream
            </Button>
          )}
          {undoable && <Button onClick={() => onAsk(undoRebuild(dataset))}>Undo the rebuild</Button>}
        </div>
      </Notice>
      {action.problem && <ProblemNotice problem={action.problem} />}
      {awaits && run && <FollowedRunView key={run.id} run={run} />}
    </>
  ) : null;
}
