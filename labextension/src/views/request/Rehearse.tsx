import type { RequestInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { isActive } from "../run/looks";
import type { Action } from "../useAction";
import { useClient } from "../useCall";

interface Props {
  readonly request: RequestInfo;
  readonly refresh: () => Promise<void>;
  readonly action: Action;
}

/** The button that starts a rehearsal. Its refusal is `action`'s problem. */
export function Rehearse({ request: { id, identity, rehearsal }, refresh, action }: Props) {
  const client = useClient();
  return (
    <Button
      disabled={action.busy || (rehearsal !== null && isActive(rehearsal.run.status))}
      onClick={() =>
        action.perform(() => client.call("request.rehearse", { id, identity }).finally(() => void refresh()))
      }
    >
      {rehearsal ? "Rehearse again" : "Rehearse"}
    </Button>
  );
}
