import { useState } from "preact/hooks";

import type { DataflowInfo } from "../../api/types";
import { TextField } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import { Prompt } from "../controls/Prompt";
import { useCall, useClient } from "../useCall";

/** Who may approve into production. Only a team has any. */
export function Approvers({ dataflow: { name, owner, approvers } }: { dataflow: DataflowInfo }) {
  const client = useClient();
  const [typed, setTyped] = useState<string>();
  if (!useCall("whoami", {}).result?.verified) {
    return null;
  }
  const named = (typed ?? "").split(",").map((each) => each.trim());
  return (
    <>
      <div class="bf-Sidebar-note">
        <span>
          {approvers.length > 0
            ? `Approvers: ${[owner, ...approvers].join(", ")}.`
            : `Only ${owner} approves into production.`}
        </span>
        <IconButton icon="edit" label="Name the approvers" onClick={() => setTyped(approvers.join(", "))} />
      </div>
      {typed !== undefined && (
        <Prompt
          title={`Approvers of ${name}`}
          button="Save"
          perform={() => client.call("dataflow.set_approvers", { name, approvers: named.filter(Boolean) })}
          onClose={() => setTyped(undefined)}
        >
          <TextField
            label="Users and groups"
            help={`With commas between them. ${owner} can always approve.`}
            value={typed}
            onChange={setTyped}
          />
        </Prompt>
      )}
    </>
  );
}
