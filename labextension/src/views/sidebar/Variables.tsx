import { useState } from "preact/hooks";

import type { BranchRef, VariableInfo, VariableType } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { SelectField, TextField } from "../controls/Form";
import { Prompt } from "../controls/Prompt";
import { useOpened } from "../controls/useOpened";
import { Icon } from "../Icon";
import { useClient } from "../useCall";
import { Item, Listing } from "./Listing";
import { useLive } from "../live";
import { Removal } from "./Removal";

const GUESSED = "as it looks";

type Kind = typeof GUESSED | VariableType | "secret";
const EXAMPLES: Record<Kind, string> = {
  [GUESSED]: "15, JFK, true or 2024-01-31",
  text: "JFK",
  number: "15",
  boolean: "true",
  date: "2024-01-31",
  list: '["JFK", "LGA"]',
  secret: "",
};

export function Variables({ on }: { on: BranchRef }) {
  const client = useClient();
  const variables = useLive("variable.list", { on });
  const editing = useOpened<{ variable?: VariableInfo }>("The variable's form", ({ variable }, close) => (
    <VariableForm on={on} variable={variable} onClose={close} />
  ));
  return (
    <>
      <Listing
        answer={variables}
        empty="No variables yet. SQL reads one as $name, and Python as a keyword parameter."
      >
        {(variable) => (
          <Item
            key={variable.name}
            title={variable.name}
            mark={<Badge tone={variable.scope === "local" ? "info" : "neutral"}>{variable.scope}</Badge>}
            facts={variable.shown + (variable.hides === null ? "" : ` · hides ${variable.hides}`)}
            onOpen={() => editing.open({ variable })}
          >
            <Removal
              what={variable.name}
              consequence={`Its value on ${on.branch} is removed.`}
              perform={() => client.call("variable.unset", { on, name: variable.name })}
            />
          </Item>
        )}
      </Listing>
      <div class="bf-Actions">
        <Button onClick={() => editing.open({})}>
          <Icon name="add" /> Set a variable
        </Button>
      </div>
      {editing.form}
    </>
  );
}

function VariableForm({
  on,
  variable,
  onClose,
}: {
  on: BranchRef;
  variable?: VariableInfo;
  onClose: () => void;
}) {
  const client = useClient();
  const [name, setName] = useState(variable?.name ?? "");
  const [kind, setKind] = useState<Kind>(variable?.secret ? "secret" : (variable?.type ?? GUESSED));
  const [text, setText] = useState(variable?.text ?? "");
  const replaced = variable?.name === name.trim() ? variable : undefined;
  const perform = () =>
    kind === "secret"
      ? client.call("variable.set_secret", { on, name: name.trim(), secret: text })
      : client.call("variable.set", {
          on,
          name: name.trim(),
          value: { type: kind === GUESSED ? "text" : kind, text, secret: false },
          as_it_looks: kind === GUESSED,
        });
  return (
    <Prompt
      title={`Variable on ${on.branch}`}
      button="Set"
      ready={name.trim() !== "" && !(kind === "secret" && text === "")}
      perform={perform}
      onClose={onClose}
    >
      <TextField
        label="Name"
        help={variable && !replaced ? `${variable.name} stays as it is.` : undefined}
        value={name}
        onChange={setName}
      />
      <SelectField label="Type" options={Object.keys(EXAMPLES) as Kind[]} value={kind} onChange={setKind} />
      <TextField
        label="Value"
        placeholder={EXAMPLES[kind]}
        help={
          replaced &&
          (replaced.secret ? "This replaces the secret, which is never shown." : `Now ${replaced.shown}`)
        }
        secret={kind === "secret"}
        multiline={kind !== "secret" && variable?.text.includes("\n")}
        value={text}
        onChange={setText}
      />
    </Prompt>
  );
}
