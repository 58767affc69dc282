import { useState } from "preact/hooks";

import type { DatasetInfo } from "../../api/types";
import { TextField } from "../controls/Form";
import { Prompt } from "../controls/Prompt";
import { notesOf } from "../dataset/deeds";
import { useClient } from "../useCall";

interface Props {
  readonly dataset: DatasetInfo;
  readonly onDone: (words: string, name: string) => Promise<void>;
  readonly onClose: () => void;
}

export function RenameForm({ dataset: { on, name, referenced }, onDone, onClose }: Props) {
  const client = useClient();
  const [typed, setTyped] = useState(name);
  const wanted = typed.trim();
  const perform = async () =>
    onDone(await notesOf(client, client.call("dataset.rename", { on, name, new_name: wanted })), wanted);
  return (
    <Prompt
      title={`Rename ${name}`}
      button="Rename it"
      ready={wanted !== "" && wanted !== name}
      perform={perform}
      onClose={onClose}
    >
      <TextField label="New name" value={typed} onChange={setTyped} />
      <div class="bf-Muted">
        Its rows, history and transformation follow, and this dataflow's references to it are rewritten.
        Nothing is computed again.{referenced && " References in other dataflows are not rewritten."}
      </div>
    </Prompt>
  );
}
