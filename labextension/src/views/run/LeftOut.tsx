import type { LeftOut } from "../../api/types";
import { Button } from "../controls/Button";
import { number } from "../format";
import { Icon } from "../Icon";
import { Notice } from "../Notice";

const MOST_NAMED = 5;

interface Props {
  /** A run that an earlier release saved in a notebook has no such list. */
  readonly steps?: readonly LeftOut[];
  readonly busy: boolean;
  readonly onRun: (targets: string[]) => void;
}

/** The steps that run only when they are named, though data may wait for them. */
export function LeftOutNotice({ steps = [], busy, onRun }: Props) {
  if (steps.length === 0) {
    return null;
  }
  const waiting = steps.filter((step) => step.waiting);
  const shown = [...waiting, ...steps.filter((step) => !step.waiting)].slice(0, MOST_NAMED);
  return (
    <Notice tone={waiting.length > 0 ? "warning" : "info"}>
      <div class="bf-Line">
        <div>
          {shown.map(({ name, reason }) => (
            <div key={name}>
              <strong>{name}</strong> runs only when named: {reason}.
            </div>
          ))}
          {steps.length > shown.length && <div>So do {number(steps.length - shown.length)} more.</div>}
        </div>
        <Button disabled={busy} onClick={() => onRun(steps.map(({ name }) => `${name}+`))}>
          <Icon name="play" /> {steps.length > 1 ? "Run them now" : "Run it now"}
        </Button>
      </div>
    </Notice>
  );
}
