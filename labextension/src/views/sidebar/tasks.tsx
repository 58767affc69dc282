/** The forms that open at the top of the sidebar. */

import { useState } from "preact/hooks";

import type { BranchRef } from "../../api/types";
import { Checkbox, Field, SelectField, TextField } from "../controls/Form";
import { Prompt } from "../controls/Prompt";
import { useNavigation } from "../navigation";
import { ProblemNotice } from "../Notice";
import { useClient } from "../useCall";
import { useLive } from "../live";
import { refOf } from "./state";

interface Creating {
  readonly onCreated: (on: BranchRef) => void;
  readonly onClose: () => void;
}

export function NewDataflow({ onCreated, onClose }: Creating) {
  const client = useClient();
  const { open } = useNavigation();
  const [name, setName] = useState("");
  const perform = async () => {
    const on = {
      dataflow: (await client.call("dataflow.create", { name: name.trim() })).name,
      branch: "main",
    };
    onCreated(on);
    open({ view: "graph", at: { on } });
  };
  return (
    <Prompt
      title="New dataflow"
      button="Create"
      ready={name.trim() !== ""}
      perform={perform}
      onClose={onClose}
    >
      <TextField label="Name" help="It is your draft until you deploy it." value={name} onChange={setName} />
    </Prompt>
  );
}

export function NewBranch({
  on,
  branches,
  onCreated,
  onClose,
}: Creating & { on: BranchRef; branches: readonly string[] }) {
  const client = useClient();
  const { open } = useNavigation();
  const [name, setName] = useState("");
  const [parent, setParent] = useState("main");
  const [again, setAgain] = useState(false);
  const perform = async () => {
    const created = refOf(
      await client.call("branch.create", { dataflow: on.dataflow, name: name.trim(), parent, again }),
    );
    onCreated(created);
    open({ view: "graph", at: { on: created } });
  };
  return (
    <Prompt title="New branch" button="Create" ready={name.trim() !== ""} perform={perform} onClose={onClose}>
      <TextField label="Name" placeholder="fix/ignore-outliers" value={name} onChange={setName} />
      <SelectField
        label="From"
        help="No rows are copied."
        options={branches}
        value={parent}
        onChange={setParent}
      />
      <Checkbox checked={again} onChange={setAgain}>
        Allow the name of a merged branch
      </Checkbox>
    </Prompt>
  );
}

export function Deploy({ on, deployed, onClose }: { on: BranchRef; deployed: boolean; onClose: () => void }) {
  const client = useClient();
  const { open } = useNavigation();
  const { result, problem, retry } = useLive("dataset.list", { on });
  const names = result?.map(({ name }) => name).sort() ?? [];
  const [chosen, setChosen] = useState<readonly string[]>([]);
  const perform = async () => {
    const { id } = await client.call("dataflow.deploy", {
      name: on.dataflow,
      reference: names.filter((name) => chosen.includes(name)),
    });
    open({ view: "run", at: { id } });
  };
  return (
    <Prompt
      title={`Deploy ${on.dataflow}`}
      button="Deploy"
      ready={result !== undefined && !deployed}
      perform={perform}
      onClose={onClose}
    >
      <span>
        {deployed
          ? "It is in production already. A change reaches it through a request."
          : "This runs what is stale and publishes it. From then on, main changes only by a request."}
      </span>
      {problem && <ProblemNotice problem={problem} onRetry={retry} />}
      {names.length > 0 && !deployed && (
        <Field label="Datasets to reference" help="Other dataflows can read these. It cannot be undone." wide>
          <Checkbox
            checked={names.every((name) => chosen.includes(name))}
            onChange={(all) => setChosen(all ? names : [])}
          >
            Select all
          </Checkbox>
          <div class="bf-Choices">
            {names.map((name) => (
              <Checkbox
                key={name}
                checked={chosen.includes(name)}
                onChange={(checked) =>
                  setChosen(checked ? [...chosen, name] : chosen.filter((one) => one !== name))
                }
              >
                {name}
              </Checkbox>
            ))}
          </div>
        </Field>
      )}
    </Prompt>
  );
}

export function ChangeUser(props: {
  user: string;
  onBecome: (user: string) => Promise<void>;
  onClose: () => void;
}) {
  const [name, setName] = useState(props.user);
  return (
    <Prompt
      title="Who is working here?"
      button="Use this name"
      perform={() => props.onBecome(name.trim())}
      onClose={props.onClose}
    >
      <TextField
        label="Name"
        help="Names are self-declared, as in git. This one is for the sidebar and its panels: each notebook has its own. Leave it empty for the server's user."
        value={name}
        onChange={setName}
      />
    </Prompt>
  );
}
