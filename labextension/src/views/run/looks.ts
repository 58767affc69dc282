import type { Outcome, RunStatus } from "../../api/types";
import type { Tone } from "../Badge";
import type { IconName } from "../Icon";

interface Look {
  readonly icon: IconName;
  readonly tone: Tone;
  readonly meaning?: string;
}

/** In the order in which a summary lists them. */
export const OUTCOMES: Record<Outcome, Look> = {
  failed: { icon: "failed", tone: "error" },
  cancelled: { icon: "blocked", tone: "warning", meaning: "It was executing when the run was cancelled." },
  running: { icon: "running", tone: "info" },
  computed: { icon: "done", tone: "success" },
  reused: {
    icon: "reused",
    tone: "success",
    meaning: "It took over a stored result of the same code and inputs.",
  },
  current: { icon: "same", tone: "neutral", meaning: "It kept the rows that it had." },
  blocked: { icon: "blocked", tone: "warning", meaning: "It may not run on this branch." },
  skipped: { icon: "skipped", tone: "neutral", meaning: "The run did not get as far as this step." },
  waiting: { icon: "waiting", tone: "neutral" },
};

export const STATUSES: Record<RunStatus, Look> = {
  queued: { icon: "waiting", tone: "neutral" },
  running: { icon: "running", tone: "info" },
  succeeded: { icon: "done", tone: "success" },
  failed: { icon: "failed", tone: "error" },
  cancelled: { icon: "blocked", tone: "warning" },
  interrupted: { icon: "blocked", tone: "warning" },
};

export function isActive(status: RunStatus): boolean {
  return status === "queued" || status === "running";
}

export function isPending(outcome: Outcome): boolean {
  return outcome === "waiting" || outcome === "running";
}
