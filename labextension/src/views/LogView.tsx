import { useWatchedRun } from "./graph/useWatchedRun";
import { Log } from "./run/Log";
import { isPending } from "./run/looks";

export function LogView({ id, step }: { id: number; step: string }) {
  const outcome = useWatchedRun(id)?.steps.find(({ name }) => name === step)?.outcome;
  return (
    <div class="bf-View">
      <Log run={id} step={step} growing={outcome !== undefined && isPending(outcome)} />
    </div>
  );
}
