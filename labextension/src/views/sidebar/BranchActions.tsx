import type { BranchRef } from "../../api/types";
import { byThing } from "../changes/ChangeList";
import { Button } from "../controls/Button";
import { counted } from "../format";
import { Icon } from "../Icon";
import { useNavigation } from "../navigation";
import { useLive } from "../live";
import type { Task } from "./state";

/** The ways on from a branch. The one that moves the work forward stands out. */
export function BranchActions({
  on,
  deployed,
  onTask,
}: {
  on: BranchRef;
  deployed: boolean;
  onTask: (task: Task) => void;
}) {
  const { open } = useNavigation();
  const main = on.branch === "main";
  return (
    <>
      <div class="bf-Sidebar-buttons">
        <Button onClick={() => open({ view: "graph", at: { on } })}>
          <Icon name="graph" /> Graph
        </Button>
        <Button onClick={() => open({ view: "sql", at: { on } })}>
          <Icon name="query" /> Query
        </Button>
        <Button onClick={() => open({ view: "import", at: { on } })}>
          <Icon name="upload" /> Import a file
        </Button>
        {!(deployed && main) && (
          <Button onClick={() => onTask("transformation")}>
            <Icon name="add" /> New transformation
          </Button>
        )}
        {deployed ? (
          <Button look={main ? "primary" : undefined} onClick={() => onTask("branch")}>
            <Icon name="branch" /> Create a branch
          </Button>
        ) : (
          <Button look="primary" onClick={() => onTask("deploy")}>
            Deploy
          </Button>
        )}
        {!main && (
          <Button look="primary" onClick={() => open({ view: "submit", at: { on } })}>
            <Icon name="request" /> Submit
          </Button>
        )}
      </div>
      {!main && <Standing on={on} />}
    </>
  );
}

/** How far a branch and production have moved apart. */
function Standing({ on }: { on: BranchRef }) {
  const { open } = useNavigation();
  const status = useLive("branch.status", { on }).result;
  return (
    <div class="bf-Sidebar-standing">
      <Button
        look="plain"
        title="Compare with production"
        onClick={() => open({ view: "branch-diff", at: { on } })}
      >
        <Icon name="diff" /> {status ? counted(byThing(status.changes).size, "change") : "Changes"}
      </Button>
      <Button
        look="plain"
        title="Merge production into this branch"
        onClick={() => open({ view: "update", at: { on } })}
      >
        <Icon name="down" /> Update{status?.behind.length ? ` (${byThing(status.behind).size} behind)` : ""}
      </Button>
    </div>
  );
}
