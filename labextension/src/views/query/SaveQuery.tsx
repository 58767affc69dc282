import { useState } from "preact/hooks";

import { CallError } from "../../api/client";
import type { BranchRef } from "../../api/types";
import { openSubject } from "../authoring/subject";
import { TextField } from "../controls/Form";
import { Prompt } from "../controls/Prompt";
import { useNavigation } from "../navigation";
import { useClient } from "../useCall";

interface Props {
  readonly on: BranchRef;
  readonly sql: string;
  readonly onSaved: (sql: string) => void;
  readonly onClose: () => void;
}

/** Saves a query as a new transformation, and opens that in the editor. */
export function SaveQuery({ on, sql, onSaved, onClose }: Props) {
  const client = useClient();
  const { open } = useNavigation();
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const perform = async () => {
    if ((await openSubject(client, { on, name })).saved) {
      throw new CallError({
        kind: "Refused",
        message: `There is already a transformation named '${name}'.`,
        hint: "Choose another name, or edit that one from the graph.",
        discreet: null,
        detail: null,
        quotes: null,
      });
    }
    await client.call("transformation.save", { on, name, edit: { language: "sql", code: sql } });
    onSaved(sql);
    open({ view: "code", at: { on, name } });
  };
  return (
    <Prompt
      title="Save as a transformation"
      button="Save"
      ready={name !== ""}
      perform={perform}
      onClose={onClose}
    >
      <TextField label="Name" help="Its dataset has the same name." value={typed} onChange={setTyped} />
    </Prompt>
  );
}
