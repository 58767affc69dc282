import { useEffect, useState } from "preact/hooks";

import type { StepInfo } from "../../api/types";
import { capitalized, counted, duration } from "../format";
import { Icon } from "../Icon";
import { ProblemNotice, Prose } from "../Notice";
import { Origins } from "../Origins";
import { useCall } from "../useCall";
import { DropBatch } from "./DropBatch";
import { OUTCOMES } from "./looks";
import { Notes } from "./Notes";
import { StepFailure } from "./StepFailure";

const LOG_REFRESH_MS = 1000;

export function Step({ run, step }: { run: number; step: StepInfo }) {
  const [logOpen, setLogOpen] = useState(false);
  const look = OUTCOMES[step.outcome];
  return (
    <li class="bf-Step" data-outcome={step.outcome} aria-label={step.name}>
      <span class="bf-Toned" data-tone={look.tone}>
        <Icon name={look.icon} />
      </span>
      <span class="bf-Step-name">{step.name}</span>
      <span class="bf-Step-outcome bf-Toned" data-tone={look.tone} title={look.meaning}>
        {step.outcome}
      </span>
      <span class="bf-Step-why">
        {step.reason && (
          <span>
            <Prose text={`${capitalized(step.reason)}.`} />
          </span>
        )}
        {step.inputs.length > 0 && <Origins origins={step.inputs} />}
      </span>
      <span class="bf-Step-figure">{step.rows !== null && counted(step.rows, "row")}</span>
      <span class="bf-Step-figure">{step.seconds !== null && duration(step.seconds)}</span>
      <span>
        {step.has_log && (
          <button
            class="bf-Button bf-Button-plain"
            aria-expanded={logOpen}
            onClick={() => setLogOpen(!logOpen)}
          >
            Log
          </button>
        )}
      </span>
      <div class="bf-Step-details">
        {step.notes.length > 0 && <Notes step={step} />}
        <StepFailure step={step} />
        {step.kept_batch && <DropBatch run={run} batch={step.kept_batch} />}
        {/* The key reads the log again when the step ends. */}
        {logOpen && (
          <Log key={step.outcome} run={run} step={step.name} growing={step.outcome === "running"} />
        )}
      </div>
    </li>
  );
}

function Log({ run, step, growing }: { run: number; step: string; growing: boolean }) {
  const { result, problem, loading, retry } = useCall("run.log", { id: run, step });
  useEffect(() => {
    if (!growing || loading || problem) {
      return;
    }
    const timer = setTimeout(retry, LOG_REFRESH_MS);
    return () => clearTimeout(timer);
  }, [growing, loading, problem, retry]);

  if (problem) {
    return <ProblemNotice problem={problem} onRetry={retry} />;
  }
  return (
    <pre class="bf-Log" aria-label={`Log of ${step}`} tabIndex={0}>
      {result === undefined ? "Loading…" : result || "Nothing has been printed."}
    </pre>
  );
}
