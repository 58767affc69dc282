import { useState } from "preact/hooks";

import type { Settlement, UpdateInfo } from "../api/types";
import { Badge, FromTo } from "./Badge";
import { ChangeList } from "./changes/ChangeList";
import { Fields } from "./changes/Fields";
import { Conflicts } from "./conflict/Conflicts";
import { Button } from "./controls/Button";
import { Section } from "./controls/Section";
import { counted } from "./format";
import { Icon } from "./Icon";
import { Notice, OutOfDate, ProblemNotice } from "./Notice";
import { useAction } from "./useAction";
import { useClient } from "./useCall";
import { useRefresh } from "./useRefresh";

const PRODUCTION = "main";

/** Production, merged into a branch. A `preview` says what updating would do, and offers to. */
export function UpdateView({ update, preview }: { update: UpdateInfo; preview: boolean }) {
  const client = useClient();
  const action = useAction();
  const [{ info, applied }, setState] = useState({
    info: update,
    applied: !preview && update.status !== "conflict",
  });
  const { on, conflicts, resolved, variables } = info;
  const losing = info.rows_lost.length > 0 && conflicts.length === 0;
  const refresher = useRefresh({
    follow: !applied,
    load: () => client.call("branch.preview_update", { on }),
    onLoad: (newer) => setState((before) => (before.applied ? before : { info: newer, applied: false })),
  });
  const apply = async (settlement?: Settlement) => {
    const outcome = await client.call("branch.update", { on, settlement, lose_rows: !settlement && losing });
    refresher.overtake();
    setState({ info: outcome, applied: outcome.status !== "conflict" && outcome.status !== "unconfirmed" });
  };

  const current = info.status === "up to date";
  const status = conflicts.length > 0 ? "conflict" : current ? "up to date" : applied ? "updated" : "ready";
  const inConflict = new Set(conflicts.map((conflict) => conflict.name));
  const changes = info.changes.filter((change) => !inConflict.has(change.name));
  const words = {
    conflict: `Nothing has changed yet. The update goes ahead once ${conflicts.length > 1 ? "the conflicts are" : "the conflict is"} resolved.`,
    "up to date": `${on.branch} has everything that production has.`,
    updated: `${on.branch} now has production's changes. Nothing was executed.`,
    ready: "Nothing has changed yet. Updating executes nothing.",
  };
  return (
    <section class="bf-View bf-Update" aria-label={`Update of ${on.branch}`}>
      <header class="bf-Header">
        <Icon name="request" />
        <span class="bf-Header-title">Update from production</span>
        <span role="status">
          <Badge tone={status === "conflict" ? "warning" : status === "ready" ? "info" : "success"}>
            {status}
          </Badge>
        </span>
        <span class="bf-Header-end">
          <FromTo from={PRODUCTION} to={on.branch} />
          {status === "ready" && info.may_resolve && (
            <Button
              look={losing ? "danger" : "primary"}
              disabled={action.busy}
              onClick={() => action.perform(apply)}
            >
              {losing ? "Update and delete the rows" : "Update"}
            </Button>
          )}
        </span>
      </header>
      <OutOfDate refresher={refresher} />
      {action.problem && <ProblemNotice problem={action.problem} />}
      <div class="bf-Caption">{words[status]}</div>
      {losing &&
        info.rows_lost.map(({ dataset, rows }) => (
          <Notice key={dataset} tone="warning">
            {applied ? "Deleted" : "Updating deletes"} this branch's own {counted(rows, "row")} of {dataset}.
          </Notice>
        ))}
      {conflicts.length + resolved.length + changes.length > 0 && (
        <Section title="List of changes">
          <Conflicts
            unresolved={conflicts}
            resolved={resolved}
            parties={{
              dataflow: on.dataflow,
              mine: on.branch,
              theirs: PRODUCTION,
              settle: info.may_resolve && !applied ? apply : undefined,
              whyReadOnly: applied
                ? "The update is done."
                : `Only the owner of ${on.branch} can resolve this.`,
            }}
          />
          <ChangeList changes={changes} />
        </Section>
      )}
      {variables.length > 0 && (
        <Section title="Global variables">
          <div class="bf-Card">
            <Fields fields={variables} heads={["Variable", "Before", "After"]} />
          </div>
        </Section>
      )}
    </section>
  );
}
