import { useState } from "preact/hooks";

import type { DatasetInfo, SourceAccess } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { Form, TextField } from "../controls/Form";
import { useLive } from "../live";
import { Loading, Notice, ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";

/** Who may read a dataset, source by source. An owner of one grants and revokes here. */
export function Access({ dataset: { on, name } }: { dataset: DatasetInfo }) {
  const client = useClient();
  const action = useAction();
  const [typed, setTyped] = useState("");
  const { result, problem, retry } = useLive("access.get", { on, name });
  if (!result) {
    return problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />;
  }
  if (result.sources.length === 0) {
    return (
      <div class="bf-Empty">Everyone may read it: no confidential or restricted source leads to it.</div>
    );
  }
  const grant = () =>
    action.perform(async () => {
      await client.call("access.grant", { on, name, to: [typed.trim()] });
      setTyped("");
      retry();
    });
  const revoke = (party: string) =>
    action.perform(() => client.call("access.revoke", { on, name, to: [party] }).then(retry));
  return (
    <>
      {!result.enforced && (
        <Notice tone="info">This project is not a team's, so everyone can read it.</Notice>
      )}
      {result.sources.map((source) => (
        <Readers key={source.name} source={source} onRevoke={result.may_grant ? revoke : undefined} />
      ))}
      {result.sources.length > 1 && <p class="bf-Caption">A reader needs the right to each source.</p>}
      {action.problem && <ProblemNotice problem={action.problem} />}
      {result.may_grant && (
        <Form label={`Grant ${name}`} onSubmit={grant}>
          <TextField
            label="User or group"
            help="They can then read it, and what is made from it. Put group: before a name that a user has too."
            wide
            value={typed}
            onChange={setTyped}
          />
          <div class="bf-Buttons">
            <Button look="primary" disabled={action.busy || !typed.trim()}>
              Grant
            </Button>
          </div>
        </Form>
      )}
    </>
  );
}

function Readers({ source, onRevoke }: { source: SourceAccess; onRevoke?: (party: string) => void }) {
  return (
    <ul class="bf-List" aria-label={`Readers of ${source.name}`}>
      <li class="bf-Line">
        <span>
          Rows from <strong>{source.name}</strong>
        </span>
        <Badge tone="warning">{source.level}</Badge>
      </li>
      {source.owners.map((owner) => (
        <li key={owner} class="bf-Line" aria-label={owner}>
          {owner} <span class="bf-Muted">owns it</span>
        </li>
      ))}
      {source.grantees.map(({ name, on, here, met }) => (
        <li key={`${on} ${name}`} class="bf-Line" aria-label={name}>
          {name} <span class="bf-Muted">was granted {on}</span>
          {!met && <Badge tone="neutral">has not used Branchflow yet</Badge>}
          {here && onRevoke && (
            <span class="bf-Header-end">
              <Button label={`Revoke ${name}`} onClick={() => onRevoke(name)}>
                Revoke
              </Button>
            </span>
          )}
        </li>
      ))}
    </ul>
  );
}
