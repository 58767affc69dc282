import { useState } from "preact/hooks";

import type { RequestInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { Checkbox, TextInput } from "../controls/Form";
import { Question } from "../controls/Question";
import { counted } from "../format";
import { Notice, ProblemNotice } from "../Notice";
import { isActive } from "../run/looks";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";
import { Warnings } from "./Corrections";
import { isOpen, type FollowedRequest } from "./useRequest";

type Ending = "Reject" | "Close" | "Revert";

/** Where the request stands, and the buttons that this user's rights allow. */
export function Decision(props: {
  followed: FollowedRequest;
  /** How many of its tests fail. */
  failing: number;
  onReverted: (undoing: RequestInfo) => void;
}) {
  const { request, changed, show, refresher } = props.followed;
  const { id, identity, rights } = request;
  const client = useClient();
  const approval = useAction();
  const [asking, setAsking] = useState<Ending>();
  const approving = approval.busy || (request.run !== null && isActive(request.run.status));
  const readers = request.reached.filter(({ owner }) => owner !== null);
  const broken = readers.filter(({ problem }) => problem !== null);
  // An impure step can give the approval's run other columns than it gave the branch.
  const stopped = request.run?.problem?.hint?.includes("--break-readers") ?? false;
  const atRisk = broken.length > 0 ? broken : readers.filter(({ undecided }) => undecided || stopped);
  // Consent is to the readers that were named when it was given.
  const names = atRisk.map(({ name }) => name).join(", ");
  const [accepted, setAccepted] = useState<string>();
  const breaking = atRisk.length > 0 && accepted === names;
  const blocked =
    changed ||
    props.failing > 0 ||
    request.conflicts.length > 0 ||
    request.obstacle !== null ||
    (broken.length > 0 && !breaking);
  const erasures = request.rebuilds.filter(({ erase }) => erase);
  const [confirming, setConfirming] = useState(false);
  const approve = () =>
    approval.perform(async () => {
      setConfirming(false);
      try {
        await client.call("request.approve", { id, identity, break_readers: breaking });
      } finally {
        await refresher.refresh();
      }
    });
  const offered = { Close: rights.close, Reject: rights.approve, Revert: rights.revert };

  return (
    <>
      {approval.problem && !changed && isOpen(request) && <ProblemNotice problem={approval.problem} />}
      {asking && offered[asking] && (
        <EndingQuestion
          key={asking}
          ending={asking}
          request={request}
          onDone={asking === "Revert" ? props.onReverted : show}
          onClose={() => setAsking(undefined)}
        />
      )}
      {rights.approve && atRisk.length > 0 && (
        <Notice tone="warning">
          <div>
            {broken.length > 0
              ? `It breaks readers in other dataflows: ${names}.`
              : `Only its run can tell whether it breaks readers in other dataflows: ${names}. If it does, approval stops.`}
          </div>
          <Checkbox checked={breaking} onChange={(checked) => setAccepted(checked ? names : undefined)}>
            <strong>Break these readers</strong>, and tell their owners
          </Checkbox>
        </Notice>
      )}
      {confirming && rights.approve && !blocked && (
        <Question
          title={`Approve, and erase from ${erasures.map(({ dataset }) => dataset).join(", ")} for good?`}
          tone="error"
          confirm={{ label: "Approve and erase", onConfirm: approve }}
          onClose={() => setConfirming(false)}
        >
          <Warnings warnings={[...new Set(erasures.flatMap(({ warnings }) => warnings))]} />
        </Question>
      )}
      <footer class="bf-Decision">
        <span>{standing(request, changed, approving, props.failing)}</span>
        <span class="bf-Header-end">
          {(Object.keys(offered) as Ending[]).map(
            (ending) =>
              offered[ending] && (
                <Button key={ending} disabled={approving} onClick={() => setAsking(ending)}>
                  {ending}
                </Button>
              ),
          )}
          {rights.approve && (
            <Button
              key="approve"
              look="primary"
              disabled={approving || blocked}
              onClick={erasures.length > 0 ? () => setConfirming(true) : approve}
            >
              Approve
            </Button>
          )}
        </span>
      </footer>
    </>
  );
}

function standing(request: RequestInfo, changed: boolean, approving: boolean, failing: number): string {
  const { status, target, author, approver, conflicts, rights } = request;
  if (request.reverted_by !== null) {
    return `${approver} approved it, and request ${request.reverted_by} has reverted it.`;
  }
  if (!isOpen(request)) {
    const outcomes = {
      approved: `${approver} approved it, and it is merged into ${target}.${request.rebuilds.some(({ erase }) => erase) ? " It erased values, so it cannot be reverted." : ""}`,
      rejected: `${approver} rejected it.`,
    };
    return status === "approved" || status === "rejected"
      ? outcomes[status]
      : "It was closed without a merge.";
  }
  if (approving) {
    return `Running ${target} with the merged definitions…`;
  }
  if (changed) {
    return "Look at the new version before you approve.";
  }
  if (conflicts.length > 0) {
    return `It can be approved once ${rights.resolve ? "you resolve" : `${author} resolves`} ${counted(conflicts.length, "conflict")}.`;
  }
  if (request.obstacle) {
    return "It cannot be approved as it stands.";
  }
  if (failing > 0) {
    return `It cannot be approved while ${counted(failing, "test")} ${failing === 1 ? "fails" : "fail"}.`;
  }
  return rights.approve
    ? `Approving runs ${target}, and merges only if that succeeds.`
    : `It waits for ${approver} to approve it.`;
}

interface EndingProps {
  readonly ending: Ending;
  readonly request: RequestInfo;
  readonly onDone: (outcome: RequestInfo) => void;
  readonly onClose: () => void;
}

function whatRevertingDoes({ target, rebuilds, renames }: RequestInfo): string {
  return [
    "This submits a new request that undoes it and keeps later work.",
    ...rebuilds.map(
      ({ dataset }) =>
        `${dataset} goes back to what it was before this request, if its history still has that, and loses no later batch.`,
    ),
    ...renames.map(({ before, after }) => `${after} is called ${before} again.`),
    `${rebuilds.length > 0 ? "In other datasets, batches" : "Batches"} that were taken meanwhile are not undone: added rows stay, and replaced or deleted ones do not come back.`,
    `${target} changes only once that is approved.`,
  ].join(" ");
}

function EndingQuestion({ ending, request, onDone, onClose }: EndingProps) {
  const { id, source } = request;
  const client = useClient();
  const action = useAction();
  const [comment = "", setComment] = useDraft<string>("ending", id);
  const onConfirm = () =>
    action.perform(async () => {
      const outcome = await (ending === "Revert"
        ? client.call("request.revert", { id })
        : client.call(ending === "Reject" ? "request.reject" : "request.close", { id, comment }));
      setComment();
      onClose();
      onDone(outcome);
    });
  return (
    <Question
      title={`${ending} request ${id}?`}
      tone={ending === "Revert" ? "info" : "error"}
      confirm={{
        label: ending === "Revert" ? "Submit the revert" : `${ending} the request`,
        action,
        onConfirm,
      }}
      onClose={onClose}
    >
      {ending === "Revert" ? (
        whatRevertingDoes(request)
      ) : (
        <>
          Nothing is merged, and {source} stays as it is.
          <TextInput
            label="Reason"
            placeholder="Why (optional)"
            multiline
            value={comment}
            onChange={(typed) => setComment(typed || undefined)}
          />
        </>
      )}
    </Question>
  );
}
