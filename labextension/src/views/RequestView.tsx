import { useState } from "preact/hooks";

import type { RequestInfo } from "../api/types";
import { Badge, FromTo } from "./Badge";
import { Button } from "./controls/Button";
import { Section } from "./controls/Section";
import { when } from "./format";
import { Icon } from "./Icon";
import { Notice, OutOfDate, ProblemNotice } from "./Notice";
import { Comments } from "./request/Comments";
import { Consequences } from "./request/Consequences";
import { Corrections } from "./request/Corrections";
import { Decision } from "./request/Decision";
import { Execution } from "./request/Execution";
import { Proposal } from "./request/Proposal";
import { Reach } from "./request/Reach";
import { Status } from "./request/Status";
import { SubmitForm } from "./request/SubmitForm";
import { Tests } from "./request/Tests";
import { isOpen, useRequest, type FollowedRequest } from "./request/useRequest";
import { FollowedRunView } from "./RunView";
import { useAction } from "./useAction";
import { useClient } from "./useCall";

/** A request, which follows what others do to it. `seen` is its identity when this user was last shown it. */
export function RequestView({ request: first, seen }: { request: RequestInfo; seen?: string }) {
  const client = useClient();
  const followed = useRequest(first, seen);
  const { request, changed, show, refresher } = followed;
  const { id, run } = request;
  const [failing, setFailing] = useState(0);
  const [undoing, setUndoing] = useState<RequestInfo>();

  return (
    <>
      <section class="bf-View bf-Request" aria-label={`Request ${id}`} data-status={request.status}>
        <header class="bf-Header">
          <Icon name="request" />
          <span class="bf-Header-facts">Request {id}</span>
          <span class="bf-Header-title">{request.title}</span>
          <span role="status" aria-label="Status of the request">
            <Status request={request} />
          </span>
          {changed && (
            <Badge tone="warning" title="See the notice beside Approve.">
              changed since you were shown it
            </Badge>
          )}
          <span class="bf-Header-end">
            <FromTo from={request.source} to={request.target} />
          </span>
        </header>
        <OutOfDate refresher={refresher} />
        <About followed={followed} />
        <Consequences request={request} />
        <Corrections request={request} />
        <Proposal
          followed={followed}
          onSettle={async (settlement) => show(await client.call("request.resolve", { id, settlement }))}
        />
        <Reach reached={request.reached} />
        {request.tests.length > 0 && <Tests request={request} onFailing={setFailing} />}
        {request.status === "open" && <Execution request={request} refresh={refresher.refresh} />}
        <Comments request={request} refresh={refresher.refresh} />
        {run && (
          <Section title={isOpen(request) ? "Latest attempt to approve" : "Approval"}>
            <FollowedRunView key={run.id} run={run} onEnd={() => void refresher.refresh()} />
          </Section>
        )}
        {changed && <Changed id={id} onShow={show} />}
        {/* A refusal belongs to the version that was refused. */}
        <Decision key={request.identity} followed={followed} failing={failing} onReverted={setUndoing} />
      </section>
      {undoing && <RequestView key={undoing.id} request={undoing} />}
    </>
  );
}

function About({ followed: { request, show } }: { followed: FollowedRequest }) {
  const { dataflow, source, author, approver, description } = request;
  const [editing, setEditing] = useState(false);
  // Submitting and resolving are both the right of the branch's owner.
  const mayEdit = request.rights.resolve;
  if (editing && mayEdit) {
    return (
      <SubmitForm
        on={{ dataflow, branch: source }}
        request={request}
        onSubmitted={(edited) => {
          show(edited);
          setEditing(false);
        }}
        onCancel={() => setEditing(false)}
      />
    );
  }
  return (
    <div class="bf-About">
      <div class="bf-Line">
        <span class="bf-Muted">
          By <strong>{author}</strong> for <strong>{approver}</strong> to approve · {dataflow} ·{" "}
          {when(request.created)}
          {request.delete_branch && " · the merge deletes the branch"}
        </span>
        {mayEdit && (
          <span class="bf-Header-end">
            <Button look="plain" label="Edit the request" onClick={() => setEditing(true)}>
              <Icon name="edit" />
              Edit
            </Button>
          </span>
        )}
      </div>
      {description && <div class="bf-Text">{description}</div>}
    </div>
  );
}

/** It stands by the Approve button, so that nothing which the approver is reading moves. */
function Changed({ id, onShow }: { id: number; onShow: (request: RequestInfo) => void }) {
  const client = useClient();
  const action = useAction();
  return (
    <div role="alert">
      <Notice tone="warning">
        <strong>This request has changed since you were shown it.</strong>
        <Button
          disabled={action.busy}
          onClick={() => action.perform(async () => onShow(await client.call("request.show", { id })))}
        >
          Show the new version
        </Button>
      </Notice>
      {action.problem && <ProblemNotice problem={action.problem} />}
    </div>
  );
}
