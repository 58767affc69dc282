import { useState } from "preact/hooks";

import type { BranchRef, DataflowInfo } from "../../api/types";
import { Role } from "../Badge";
import { TextField } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import { Prompt } from "../controls/Prompt";
import { when } from "../format";
import { useClient } from "../useCall";
import { Approvers } from "./Approvers";
import { Item, Listing } from "./Listing";
import { useLive } from "../live";
import { Removal } from "./Removal";
import { refOf } from "./state";

export function Branches({
  on,
  dataflow,
  onSelect,
}: {
  on: BranchRef;
  dataflow: DataflowInfo;
  onSelect: (on: BranchRef) => void;
}) {
  const client = useClient();
  const branches = useLive("branch.list", { dataflow: on.dataflow });
  const [owner, setOwner] = useState<string>();
  return (
    <>
      <Listing answer={branches} empty="There are no branches.">
        {(branch) => (
          <Item
            key={branch.name}
            title={branch.name}
            mark={<Role role={branch.role} />}
            facts={`${branch.owner} · ${when(branch.created)}`}
            current={branch.name === on.branch}
            onOpen={() => onSelect(refOf(branch))}
          >
            {branch.role === "branch" && (
              <Removal
                what={branch.name}
                consequence="Its edits and rows are lost, and its open requests are closed."
                perform={() => client.call("branch.delete", { on: refOf(branch) })}
              />
            )}
          </Item>
        )}
      </Listing>
      <div class="bf-Sidebar-note">
        <span>
          {dataflow.name} belongs to {dataflow.owner}.
        </span>
        <IconButton icon="edit" label="Hand the dataflow over" onClick={() => setOwner("")} />
        <Removal
          what={`the dataflow ${dataflow.name}`}
          consequence="All its branches, versions and rows are lost. This cannot be undone."
          perform={() => client.call("dataflow.delete", { name: dataflow.name })}
        />
      </div>
      {owner !== undefined && (
        <Prompt
          title={`Hand ${dataflow.name} over`}
          button="Hand over"
          ready={owner.trim() !== ""}
          perform={() => client.call("dataflow.set_owner", { name: dataflow.name, owner: owner.trim() })}
          onClose={() => setOwner(undefined)}
        >
          <TextField label="New owner" value={owner} onChange={setOwner} />
        </Prompt>
      )}
      <Approvers dataflow={dataflow} />
    </>
  );
}
