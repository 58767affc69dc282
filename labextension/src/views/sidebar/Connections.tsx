import { useState } from "preact/hooks";

import type { BranchRef, ConnectionInfo } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { TextField } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import { Prompt } from "../controls/Prompt";
import { useOpened } from "../controls/useOpened";
import { Icon } from "../Icon";
import { useLive } from "../live";
import { Notice, ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { Item, Listing } from "./Listing";
import { Removal } from "./Removal";

export function Connections({ on }: { on: BranchRef }) {
  const client = useClient();
  const connections = useLive("connection.list", { on });
  const testing = useAction();
  const [answered, setAnswered] = useState<ConnectionInfo>();
  const editing = useOpened<{ connection?: ConnectionInfo }>("The connection's form", (given, close) => (
    <ConnectionForm on={on} connection={given.connection} onClose={close} />
  ));
  const edit = (connection?: ConnectionInfo) => {
    testing.dismiss();
    editing.open({ connection });
  };
  const test = (name: string) =>
    testing.perform(async () => {
      setAnswered(undefined);
      setAnswered(await client.call("connection.test", { on, name }));
    });
  const stillListed = connections.result?.some(
    ({ name, url }) => name === answered?.name && url === answered.url,
  );
  return (
    <section aria-label="Connections">
      <div class="bf-Sidebar-heading">Connections</div>
      <Listing answer={connections} empty="No connections yet. They lead to PostgreSQL, MySQL or SQLite.">
        {(connection) => (
          <Item
            key={connection.name}
            title={connection.name}
            mark={connection.url === null && <Badge tone="warning">not set</Badge>}
            facts={connection.url ?? `Needed to run ${connection.used_by.join(", ")} on ${on.branch}`}
            onOpen={() => edit(connection)}
          >
            {connection.url !== null && (
              <>
                <IconButton
                  icon="play"
                  label={`Test ${connection.name}`}
                  onClick={() => test(connection.name)}
                />
                <Removal
                  what={connection.name}
                  consequence={`${on.branch} forgets it. Its datasets and its database stay as they are.`}
                  perform={() => client.call("connection.remove", { on, name: connection.name })}
                />
              </>
            )}
          </Item>
        )}
      </Listing>
      {testing.busy && <Notice tone="info">Connecting…</Notice>}
      {testing.problem && <ProblemNotice problem={testing.problem} />}
      {answered && stillListed && <Notice tone="success">{answered.name} answers.</Notice>}
      <div class="bf-Actions">
        <Button onClick={() => edit()}>
          <Icon name="add" /> Add a connection
        </Button>
      </div>
      {editing.form}
    </section>
  );
}

function ConnectionForm(props: { on: BranchRef; connection?: ConnectionInfo; onClose: () => void }) {
  const { on, connection, onClose } = props;
  const client = useClient();
  const [name, setName] = useState(connection?.name ?? "");
  const [url, setUrl] = useState("");
  const now = connection?.name === name.trim() && connection.url ? `Now ${connection.url}. ` : "";
  return (
    <Prompt
      title={`Connection on ${on.branch}`}
      button="Test and keep"
      ready={name.trim() !== "" && url.trim() !== ""}
      perform={() => client.call("connection.add", { on, name: name.trim(), url })}
      onClose={onClose}
    >
      <TextField label="Name" value={name} onChange={setName} />
      <TextField
        label="URL"
        help={`${now}Write postgresql://USER:PASSWORD@HOST/DATABASE, the same with mysql://, or sqlite:///FILE. No other branch gets it.`}
        secret
        value={url}
        onChange={setUrl}
      />
    </Prompt>
  );
}
