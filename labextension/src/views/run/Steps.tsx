import { useState } from "preact/hooks";

import type { Outcome, RunInfo } from "../../api/types";
import { number } from "../format";
import { Icon } from "../Icon";
import { OUTCOMES } from "./looks";
import { Step } from "./Step";
import { warningsOf } from "./Warnings";

/** More steps than can be taken in at a glance. */
const MANY = 8;

export function Steps({ run }: { run: RunInfo }) {
  // Until the user chooses, a long run that failed shows what failed, which could be far down the list.
  const [chosen, setChosen] = useState<Outcome | "all" | "warned" | null>(null);
  const many = run.steps.length > MANY;
  const groups = Map.groupBy(run.steps, (step) => step.outcome);
  const only = chosen ?? (many && run.status === "failed" && groups.has("failed") ? "failed" : "all");
  const warned = run.steps.filter((step) => warningsOf(step).length > 0);
  const steps = only === "all" ? run.steps : only === "warned" ? warned : (groups.get(only) ?? []);
  const present = (Object.keys(OUTCOMES) as Outcome[]).filter((one) => groups.has(one) || one === only);

  return (
    <>
      {many && (
        <div class="bf-Tally" role="group" aria-label="Show steps by outcome">
          <button
            class="bf-Button bf-Button-plain"
            aria-pressed={only === "all"}
            onClick={() => setChosen("all")}
          >
            All {number(run.steps.length)}
          </button>
          {present.map((outcome) => (
            <button
              key={outcome}
              class="bf-Button bf-Button-plain"
              aria-pressed={only === outcome}
              onClick={() => setChosen(outcome)}
            >
              <span class="bf-Toned" data-tone={OUTCOMES[outcome].tone}>
                <Icon name={OUTCOMES[outcome].icon} />
              </span>
              {number(groups.get(outcome)?.length ?? 0)} {outcome}
            </button>
          ))}
          {warned.length > 0 && (
            <button
              class="bf-Button bf-Button-plain"
              aria-pressed={only === "warned"}
              onClick={() => setChosen("warned")}
            >
              <span class="bf-Toned" data-tone="warning">
                <Icon name="conflict" />
              </span>
              {number(warned.length)} with warnings
            </button>
          )}
        </div>
      )}
      <ol class="bf-Steps" data-many={many}>
        {steps.map((step) => (
          <Step key={step.name} run={run} step={step} />
        ))}
      </ol>
      {steps.length === 0 && <div class="bf-Empty">No step is {only}.</div>}
    </>
  );
}
