import { useState } from "preact/hooks";

import type { BranchRef } from "../../api/types";
import { Button } from "../controls/Button";
import { TextField } from "../controls/Form";
import { Prompt } from "../controls/Prompt";
import { capitalized, when } from "../format";
import { RunLine } from "../graph/RunLine";
import { Loading, Notice, ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useLive } from "../live";

export function Schedule({ on }: { on: BranchRef }) {
  const client = useClient();
  const action = useAction();
  const { result: schedule, problem, retry } = useLive("schedule.get", { on });
  const [draft, setDraft] = useState<{ cron: string; timezone: string; targets: string }>();
  const edit = () =>
    setDraft(
      draft ?? {
        cron: schedule?.cron ?? "0 6 * * *",
        timezone: schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
        targets: schedule?.targets.join(" ") ?? "",
      },
    );

  return (
    <section aria-label="Schedule">
      <div class="bf-Sidebar-heading">Schedule</div>
      {schedule === undefined ? (
        problem ? (
          <ProblemNotice problem={problem} onRetry={retry} />
        ) : (
          <Loading />
        )
      ) : (
        <>
          <div class="bf-Sidebar-text">
            {schedule ? (
              <>
                <div>
                  {capitalized(schedule.meaning)} ({schedule.timezone})
                </div>
                <div class="bf-Muted">Runs {schedule.targets.join(" ") || "every transformation"}</div>
                <div class="bf-Muted">Next at {when(schedule.due)} here</div>
                {schedule.last && <RunLine run={schedule.last} />}
              </>
            ) : (
              <span class="bf-Muted">{on.branch} runs only when asked.</span>
            )}
          </div>
          {schedule?.served === false && (
            <Notice tone="warning">No server is running this project's schedules.</Notice>
          )}
          <div class="bf-Actions">
            <Button onClick={edit}>{schedule ? "Change" : "Set a schedule"}</Button>
            {schedule && (
              <Button onClick={() => action.perform(() => client.call("schedule.off", { on }).then(retry))}>
                Turn off
              </Button>
            )}
          </div>
        </>
      )}
      {action.problem && <ProblemNotice problem={action.problem} />}
      {draft && (
        <Prompt
          title={`Schedule of ${on.branch}`}
          button="Set"
          perform={() =>
            client
              .call("schedule.set", { on, ...draft, targets: draft.targets.match(/[^\s,]+/g) ?? [] })
              .then(retry)
          }
          onClose={() => setDraft(undefined)}
        >
          <TextField
            label="Cron"
            help="Minute, hour, day, month, weekday"
            value={draft.cron}
            onChange={(cron) => setDraft({ ...draft, cron })}
          />
          <TextField
            label="Time zone"
            value={draft.timezone}
            onChange={(timezone) => setDraft({ ...draft, timezone })}
          />
          <TextField
            label="What to run"
            help="Names, with + for everything downstream. Empty runs every transformation."
            value={draft.targets}
            onChange={(targets) => setDraft({ ...draft, targets })}
          />
        </Prompt>
      )}
    </section>
  );
}
