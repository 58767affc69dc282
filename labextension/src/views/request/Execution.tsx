import type { Action, Rehearsal, RequestInfo } from "../../api/types";
import { Section } from "../controls/Section";
import { Counts } from "../diff/Counts";
import { capitalized } from "../format";
import { Notice, ProblemNotice, Prose } from "../Notice";
import { Warnings } from "../run/Warnings";
import { FollowedRunView } from "../RunView";
import { useAction } from "../useAction";
import { Rehearse } from "./Rehearse";

const ACTIONS: Record<Action, string> = {
  execute: "executes",
  import: "takes new files",
  try: "is tried, keeping no rows",
  partition: "is repartitioned, keeping its rows",
  rebuild: "is rebuilt",
  check: "is checked",
  keep: "stays as it is",
  block: "is blocked",
};

/** What approval will execute, and its rehearsal. */
export function Execution({ request, refresh }: { request: RequestInfo; refresh: () => Promise<void> }) {
  const { target, plan, obstacle, rehearsal, rights } = request;
  const action = useAction();
  return (
    <>
      {request.warnings.length > 0 && (
        <Section title="Warnings" facts={`found on ${request.source}. They do not stop approval.`}>
          <Warnings warnings={request.warnings} />
        </Section>
      )}
      <Section title="What approval will execute" facts={`on ${target}`}>
        {obstacle ? (
          <ProblemNotice problem={obstacle} tone="warning" />
        ) : plan.length === 0 ? (
          <div class="bf-Muted">Nothing. No dataset needs to be built again.</div>
        ) : (
          <ol class="bf-Card bf-List bf-Plan">
            {plan.map((step) => (
              <li key={step.name}>
                <strong>{step.name}</strong> <span>{ACTIONS[step.action]}</span>{" "}
                <span class="bf-Muted">
                  <Prose
                    text={[step.reason, step.how]
                      .filter(Boolean)
                      .map((part) => `${capitalized(part)}.`)
                      .join(" ")}
                  />
                </span>
              </li>
            ))}
          </ol>
        )}
      </Section>
      {(rehearsal ?? (rights.rehearse && !obstacle)) && (
        <Section
          title="Rehearsal"
          facts="the same run, publishing nothing"
          end={
            rights.rehearse && !obstacle && <Rehearse request={request} refresh={refresh} action={action} />
          }
        >
          {action.problem && <ProblemNotice problem={action.problem} />}
          {rehearsal?.outdated && (
            <Notice tone="warning">The request or {target} has changed since this rehearsal.</Notice>
          )}
          {rehearsal && (
            <FollowedRunView key={rehearsal.run.id} run={rehearsal.run} onEnd={() => void refresh()} />
          )}
          {rehearsal?.run.status === "succeeded" && !rehearsal.outdated && (
            <Effects rehearsal={rehearsal} target={target} />
          )}
        </Section>
      )}
    </>
  );
}

function Effects({ rehearsal, target }: { rehearsal: Rehearsal; target: string }) {
  const { effects, unknown, closed } = rehearsal;
  if (closed) {
    const message = `Its effects are not shown to you. ${closed.message}`;
    return <ProblemNotice problem={{ ...closed, message }} tone="info" />;
  }
  return (
    <>
      {effects.length === 0 ? (
        unknown.length === 0 && <div class="bf-Muted">It changed no rows of {target}.</div>
      ) : (
        <div class="bf-Card">
          <table class="bf-Table" aria-label="Effects of the rehearsal">
            <thead>
              <tr>
                <th scope="col">Effect on {target}</th>
                <th scope="col">Rows</th>
                <th scope="col">Columns</th>
              </tr>
            </thead>
            <tbody>
              {effects.map((effect) => (
                <tr key={effect.dataset}>
                  <th scope="row">{effect.dataset}</th>
                  <td>
                    <Counts counts={effect} />
                  </td>
                  <td>
                    {[
                      ...effect.added_columns.map((name) => `+${name}`),
                      ...effect.removed_columns.map((name) => `−${name}`),
                    ].join(" ") || <span class="bf-Muted">same columns</span>}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {unknown.length > 0 && (
        <Notice tone="warning">
          The effect on {unknown.join(", ")} is not known, because a step is blocked in a rehearsal.
        </Notice>
      )}
    </>
  );
}
