import type { ComponentChildren } from "preact";

import type { Problem } from "../api/types";
import type { Tone } from "./Badge";
import { Icon } from "./Icon";
import type { Refresher } from "./useRefresh";
import { useWhole } from "./useWhole";

/** Text in which `backticks` mark code, as they do in the service's hints. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class="bf-Notice" data-tone={tone} role={tone === "error" ? "alert" : "note"}>
      {children}
    </div>
  );
}

/** A hint ends with how to do the same by typing, which a screen has controls for. */
const FOR_CELLS = / In a cell: .*/s;

interface ProblemProps {
  readonly problem: Problem;
  readonly tone?: Tone;
  readonly onRetry?: () => void;
}

export function ProblemNotice(props: ProblemProps) {
  return props.problem.detail ? <WholeProblem {...props} /> : <ToldProblem {...props} />;
}

function WholeProblem({ problem, ...rest }: ProblemProps) {
  const whole = useWhole(problem.detail);
  const hint = problem.hint && whole(problem.hint);
  return <ToldProblem {...rest} problem={{ ...problem, message: whole(problem.message), hint }} />;
}

function ToldProblem({ problem, tone = "error", onRetry }: ProblemProps) {
  // Lines after the first quote code, often with a caret under it that must stay in line.
  const [summary = "", ...details] = problem.message.split("\n");
  return (
    <Notice tone={tone}>
      <div>
        <Prose text={summary} />
      </div>
      {details.length > 0 && <pre>{details.join("\n")}</pre>}
      {problem.hint && (
        <div class="bf-Notice-hint">
          Hint: <Prose text={problem.hint.replace(FOR_CELLS, "")} />
        </div>
      )}
      {onRetry && (
        <button type="button" class="bf-Button" onClick={onRetry}>
          Try again
        </button>
      )}
    </Notice>
  );
}

export function Loading({ children = "Loading…" }: { children?: string }) {
  return (
    <div class="bf-Empty bf-Loading" aria-busy="true">
      <Icon name="running" />
      {children}
    </div>
  );
}

/** Says that a screen could not refresh itself, while what it last knew stays on it. */
export function OutOfDate({ refresher: { problem, refresh } }: { refresher: Refresher }) {
  return problem ? (
    <ProblemNotice
      tone="warning"
      problem={{ ...problem, message: `This may be out of date. ${problem.message}` }}
      onRetry={() => void refresh()}
    />
  ) : null;
}
