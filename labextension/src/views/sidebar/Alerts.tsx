import { useState } from "preact/hooks";

import type { AlertInfo, AlertPlaces, BranchRef, Occasion } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { Checkbox, Field, TextField } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import { Prompt } from "../controls/Prompt";
import { useOpened } from "../controls/useOpened";
import { capitalized, when } from "../format";
import { Icon } from "../Icon";
import { useLive } from "../live";
import { Notice, ProblemNotice } from "../Notice";
import { hubUrl, serverUrl } from "../serverUrl";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { Item, Listing } from "./Listing";
import { Removal } from "./Removal";

const OCCASIONS: Record<Occasion, string> = {
  failure: "A run fails, or a failure clears",
  warning: "A check warns, or a file is held",
  request: "A request is submitted",
  decision: "A request is decided",
};

export function Alerts({ on }: { on: BranchRef }) {
  const client = useClient();
  const action = useAction();
  const alerts = useLive("alert.list", { on });
  const places = useLive("alert.places", {}).result;
  const [tested, setTested] = useState<string>();
  const adding = useOpened<object>("The alert's form", (_, close) => (
    <AlertForm on={on} team={places?.enforced ?? false} onClose={close} />
  ));
  const test = ({ id, destination }: AlertInfo) => {
    setTested(undefined);
    action.perform(() => client.call("alert.test", { on, id }).then(() => setTested(destination)));
  };

  return (
    <>
      <Listing answer={alerts} empty={`Nobody is told when a run of ${on.branch} fails.`}>
        {(alert) => (
          <Item
            key={alert.id}
            title={capitalized(alert.destination)}
            mark={alert.problem && <Badge tone="warning">{alert.waiting} unsent</Badge>}
            facts={alert.occasions.join(", ") + (alert.sent ? ` · sent ${when(alert.sent)}` : "")}
          >
            <IconButton icon="play" label={`Test alert ${alert.id}`} onClick={() => test(alert)} />
            <Removal
              what={`alert ${alert.id}`}
              consequence="Its URL is forgotten, and so is whatever it has not sent."
              perform={() => client.call("alert.remove", { on, id: alert.id })}
            />
          </Item>
        )}
      </Listing>
      {alerts.result?.map(
        ({ id, destination, problem, retry }) =>
          problem && (
            <Notice key={id} tone="warning">
              {`${capitalized(destination)}: ${problem}${retry ? ` Next try: ${when(retry)}.` : ""}`}
            </Notice>
          ),
      )}
      {action.problem && <ProblemNotice problem={action.problem} />}
      {tested && <Notice tone="success">{`Sent a test as ${tested}.`}</Notice>}
      <div class="bf-Actions">
        <Button onClick={() => adding.open({})}>
          <Icon name="add" /> Add an alert
        </Button>
      </div>
      {adding.form}
      {places?.enforced && <Places places={places} />}
    </>
  );
}

function AlertForm({ on, team, onClose }: { on: BranchRef; team: boolean; onClose: () => void }) {
  const client = useClient();
  const [url, setUrl] = useState("");
  const [occasions, setOccasions] = useState<Occasion[]>(["failure"]);
  const [link, setLink] = useState((team ? hubUrl() : undefined) ?? serverUrl() ?? "");
  return (
    <Prompt
      title={`Alert on ${on.branch}`}
      button="Add"
      ready={url.trim() !== "" && occasions.length > 0}
      perform={() => client.call("alert.add", { on, url, occasions, link })}
      onClose={onClose}
    >
      <TextField
        label="URL"
        help="A webhook's URL, from Slack, Teams or elsewhere, or mailtos://USER:PASSWORD@SERVER?to=ADDRESS. It is never shown again."
        secret
        value={url}
        onChange={setUrl}
      />
      <Field label="Send when">
        {(Object.keys(OCCASIONS) as Occasion[]).map((each) => (
          <Checkbox
            key={each}
            checked={occasions.includes(each)}
            onChange={(checked) =>
              setOccasions(checked ? [...occasions, each] : occasions.filter((other) => other !== each))
            }
          >
            {OCCASIONS[each]}
          </Checkbox>
        ))}
      </Field>
      <TextField label="Links lead to" value={link} onChange={setLink} />
    </Prompt>
  );
}

function Places({ places: { allowed, editable } }: { places: AlertPlaces }) {
  const client = useClient();
  const adding = useOpened<object>("The place's form", (_, close) => <PlaceForm onClose={close} />);
  return (
    <section aria-label="Where alerts may go">
      <div class="bf-Sidebar-heading">Where alerts may go</div>
      {allowed.length === 0 && <div class="bf-Empty">Nowhere, until an administrator allows a place.</div>}
      <ul class="bf-Items">
        {allowed.map((place) => (
          <Item key={place} title={place} facts={place.includes("@") ? "recipients" : "server"}>
            {editable && (
              <Removal
                what={place}
                consequence="No more alerts are sent there."
                perform={() => client.call("alert.allow", { places: [place], allowed: false })}
              />
            )}
          </Item>
        ))}
      </ul>
      {editable && (
        <div class="bf-Actions">
          <Button onClick={() => adding.open({})}>
            <Icon name="add" /> Allow a place
          </Button>
        </div>
      )}
      {adding.form}
    </section>
  );
}

function PlaceForm({ onClose }: { onClose: () => void }) {
  const client = useClient();
  const [place, setPlace] = useState("");
  return (
    <Prompt
      title="A place for alerts"
      button="Allow"
      ready={place.trim() !== ""}
      perform={() => client.call("alert.allow", { places: [place] })}
      onClose={onClose}
    >
      <TextField
        label="Place"
        placeholder="hooks.slack.com"
        help="Email needs both its server and its recipients, as @example.com."
        value={place}
        onChange={setPlace}
      />
    </Prompt>
  );
}
