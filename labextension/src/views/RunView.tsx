import { useEffect, useState } from "preact/hooks";

import { problemOf } from "../api/client";
import type { Problem, RunInfo } from "../api/types";
import { Badge, BranchName } from "./Badge";
import { counted, duration, number } from "./format";
import { Icon } from "./Icon";
import { ProblemNotice } from "./Notice";
import { LeftOutNotice } from "./run/LeftOut";
import { isActive, isPending, STATUSES } from "./run/looks";
import { SingleStep, singleStep, titleOf } from "./run/SingleStep";
import { Steps } from "./run/Steps";
import { warningsOf } from "./run/Warnings";
import { newerRun } from "./run/watching";
import { useAction } from "./useAction";
import { useClient } from "./useCall";
import { useLatest } from "./useLatest";
import { useRecovery } from "./useRecovery";

/** A run of many quick steps changes faster than anyone can read. */
const WATCH_PAUSE_MS = 200;

/** A run as given. Whoever shows it passes in each newer state. */
export function RunView({ run }: { run: RunInfo }) {
  const client = useClient();
  const [cancelling, setCancelling] = useState(false);
  const [refusal, setRefusal] = useState<Problem>();
  const [sequel, setSequel] = useState<RunInfo>();
  useEffect(() => setSequel(undefined), [run.id]);
  const action = useAction();
  const active = isActive(run.status);
  const look = STATUSES[run.status];
  const title = titleOf(run);
  const single = singleStep(run);
  const done = run.steps.filter((step) => !isPending(step.outcome)).length;
  const warnings = run.steps.flatMap(warningsOf).length;
  const facts = [
    run.kind !== "run" && `run ${run.id}`,
    run.steps.length > 1 && (active ? `${number(done)} of ` : "") + counted(run.steps.length, "step"),
    run.seconds !== null && duration(run.seconds),
  ];
  // A run's problem often quotes that of a step, which is better read beside the step.
  const quoted = run.steps.some(
    (step) => step.problem && run.problem?.message.includes(step.problem.message),
  );
  const ownProblem = quoted ? null : run.problem;

  const runToo = (targets: string[]) =>
    action.perform(async () =>
      setSequel(
        await client.call("run.start", { on: { dataflow: run.dataflow, branch: run.branch }, targets }),
      ),
    );
  const cancel = () => {
    setCancelling(true);
    setRefusal(undefined);
    client.call("run.cancel", { id: run.id }).catch((error: unknown) => {
      setCancelling(false);
      setRefusal(problemOf(error));
    });
  };

  return (
    <section class="bf-View bf-Run" aria-label={title} data-status={run.status}>
      <header class="bf-Header">
        <span class="bf-Toned" data-tone={look.tone}>
          <Icon name={look.icon} />
        </span>
        <span class="bf-Header-title">{title}</span>
        <span role="status">
          <Badge tone={look.tone}>{run.status}</Badge>
        </span>
        {warnings > 0 && <Badge tone="warning">{counted(warnings, "warning")}</Badge>}
        <span class="bf-Header-facts">{facts.filter(Boolean).join(" · ")}</span>
        <span class="bf-Header-end">
          <span class="bf-Origin">
            {run.dataflow} on <BranchName name={run.branch} />
          </span>
          {active && (
            <button class="bf-Button" disabled={cancelling} onClick={cancel}>
              {cancelling ? "Cancelling…" : "Cancel"}
            </button>
          )}
        </span>
      </header>
      {active && run.steps.length > 1 && (
        <progress class="bf-Progress" aria-label="Steps done" max={run.steps.length} value={done} />
      )}
      {active && refusal && <ProblemNotice problem={refusal} />}
      {ownProblem && <ProblemNotice problem={ownProblem} tone={look.tone} />}
      {single ? (
        <SingleStep run={run} step={single} />
      ) : run.steps.length > 0 ? (
        <Steps run={run} />
      ) : (
        !ownProblem && <div class="bf-Empty">{whyNoSteps(run)}</div>
      )}
      {!active && !sequel && <LeftOutNotice steps={run.left_out} busy={action.busy} onRun={runToo} />}
      {action.problem && <ProblemNotice problem={action.problem} />}
      {sequel && <FollowedRunView run={sequel} />}
      {!active && run.status !== "succeeded" && !run.published && (
        <footer class="bf-Footer">No dataset was changed.</footer>
      )}
    </section>
  );
}

function whyNoSteps({ status, left_out: left = [] }: Pick<RunInfo, "status"> & Partial<RunInfo>): string {
  if (isActive(status)) {
    return status === "queued" ? "Waiting for its turn on this branch…" : "Starting…";
  }
  if (status !== "succeeded") {
    return "It ended before any step began.";
  }
  return left.length > 0 ? "Nothing was stale." : "Nothing needed to run.";
}

/** A run that keeps itself up to date until it ends. */
export function FollowedRunView({ run: first, onEnd }: { run: RunInfo; onEnd?: () => void }) {
  const client = useClient();
  const [run, setRun] = useState(first);
  const [problem, setProblem] = useState<Problem>();
  const ended = useLatest(onEnd);
  useRecovery(client, problem, () => setProblem(undefined));

  useEffect(() => {
    if (problem || !isActive(run.status)) {
      return;
    }
    let wanted = true;
    const timer = setTimeout(() => {
      newerRun(client, run).then(
        (newer) => {
          if (wanted) {
            setRun(newer);
            if (!isActive(newer.status)) {
              ended.current?.();
            }
          }
        },
        (error: unknown) => wanted && setProblem(problemOf(error)),
      );
    }, WATCH_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [client, run, problem, ended]);

  return (
    <>
      <RunView run={run} />
      {problem && (
        <div class="bf-View">
          <ProblemNotice problem={problem} onRetry={() => setProblem(undefined)} />
        </div>
      )}
    </>
  );
}
