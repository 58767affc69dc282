import { useState } from "preact/hooks";

import type { RunInfo, StepInfo } from "../../api/types";
import { capitalized, counted, duration } from "../format";
import { Icon } from "../Icon";
import { Prose } from "../Notice";
import { Origins } from "../Origins";
import { DropBatch } from "./DropBatch";
import { Log } from "./Log";
import { OUTCOMES } from "./looks";
import { Notes } from "./Notes";
import { StepFailure } from "./StepFailure";
import { Warnings, warningsOf } from "./Warnings";

/** A cell's live run gives way to another output when it ends, where the same logs are to be open. */
const OPEN_LOGS = new Set<string>();

export function Step({ run, step }: { run: RunInfo; step: StepInfo }) {
  const log = `${run.id} ${run.created} ${step.name}`;
  const [logOpen, setLogOpen] = useState(OPEN_LOGS.has(log));
  const toggleLog = () => {
    OPEN_LOGS[logOpen ? "delete" : "add"](log);
    setLogOpen(!logOpen);
  };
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
        {step.how && (
          <span class="bf-Step-how">
            <Prose text={`${capitalized(step.how)}.`} />
          </span>
        )}
        {step.inputs.length > 0 && <Origins origins={step.inputs} />}
      </span>
      <span class="bf-Step-figure">{step.rows !== null && counted(step.rows, "row")}</span>
      <span class="bf-Step-figure">{step.seconds !== null && duration(step.seconds)}</span>
      <span>
        {(step.has_log || logOpen) && (
          <button class="bf-Button bf-Button-plain" aria-expanded={logOpen} onClick={toggleLog}>
            Log
          </button>
        )}
      </span>
      <div class="bf-Step-details">
        {step.notes.length > 0 && <Notes step={step} />}
        <Warnings warnings={warningsOf(step)} />
        <StepFailure step={step} />
        {step.kept_batch && <DropBatch run={run.id} batch={step.kept_batch} />}
        {logOpen && <Log run={run.id} step={step.name} growing={step.outcome === "running"} />}
      </div>
    </li>
  );
}
