import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";

import type { Problem } from "../api/types";
import type { Tone } from "./Badge";
import { Icon } from "./Icon";
import { LinesAboveContext, recounted } from "./places";
import type { Refresher } from "./useRefresh";
import { useWhole } from "./useWhole";
import { forScreens } from "./wording";

/** The service's words as a screen shows them: `backticks` mark code, and a flag or a magic becomes its control. */
export function Prose({ text }: { text: string }) {
  return (
    <>
      {forScreens(text).map(({ text: words, as }) =>
        as === "code" ? <code>{words}</code> : as === "control" ? <strong>{words}</strong> : words,
      )}
    </>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class="bf-Notice" data-tone={tone} role={tone === "error" ? "alert" : "note"}>
      {children}
    </div>
  );
}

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
  const linesAbove = useContext(LinesAboveContext);
  return (
    <Notice tone={tone}>
      <div>
        <Prose text={summary} />
      </div>
      {details.length > 0 && <pre>{details.map((line) => recounted(line, linesAbove)).join("\n")}</pre>}
      {problem.hint && (
        <div class="bf-Notice-hint">
          Hint: <Prose text={problem.hint} />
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
export function OutOfDate({
  refresher: { problem, refresh },
}: {
  refresher: Pick<Refresher, "problem"> & { refresh: () => unknown };
}) {
  return problem ? (
    <ProblemNotice
      tone="warning"
      problem={{ ...problem, message: `This may be out of date. ${problem.message}` }}
      onRetry={() => void refresh()}
    />
  ) : null;
}
