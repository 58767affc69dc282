import { useState } from "preact/hooks";

import { Button } from "../controls/Button";
import { Question } from "../controls/Question";
import { Notice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";

/** Gives up the kept batch on which a step of a run failed. */
export function DropBatch({ run, batch: [feed, id] }: { run: number; batch: readonly [string, number] }) {
  const client = useClient();
  const action = useAction();
  const [asking, setAsking] = useState(false);
  const [takers, setTakers] = useState<readonly string[]>();
  const drop = () =>
    action.perform(async () => {
      const { dataflow, branch } = await client.call("run.watch", { id: run });
      setTakers(await client.call("dataset.drop_batch", { on: { dataflow, branch }, feed, id }));
    });

  if (takers) {
    return <Notice tone="success">Dropped the batch that was kept for {takers.join(", ")}.</Notice>;
  }
  return asking ? (
    <Question
      title={`Drop this batch of ${feed}?`}
      tone="error"
      confirm={{ label: "Drop it", action, onConfirm: drop }}
      onClose={() => setAsking(false)}
    >
      No step on this branch will get its rows. This cannot be undone.
    </Question>
  ) : (
    <div class="bf-Buttons">
      <Button onClick={() => setAsking(true)}>Drop the batch</Button>
    </div>
  );
}
