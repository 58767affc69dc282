import type { RunInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { counted, number } from "../format";
import { Icon } from "../Icon";
import { useNavigation } from "../navigation";
import { isActive, isPending, STATUSES } from "../run/looks";

/** A run in one line, which leads to its screen. */
export function RunLine({ run }: { run: RunInfo }) {
  const { open } = useNavigation();
  const { icon, tone } = STATUSES[run.status];
  const done = run.steps.filter((step) => !isPending(step.outcome)).length;
  const progress = isActive(run.status) && run.steps.length > 0;
  return (
    <span role="status" data-tone={tone}>
      <Button
        look="plain"
        title="Show the run, with its logs"
        onClick={() => open({ view: "run", at: { id: run.id } })}
      >
        <span class="bf-Toned">
          <Icon name={icon} />
        </span>
        Run {run.id}: {progress ? `${number(done)} of ${counted(run.steps.length, "step")}` : run.status}
      </Button>
    </span>
  );
}
