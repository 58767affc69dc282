import { useState } from "preact/hooks";

import type { DataChange } from "../changes/ChangeList";
import { Button } from "../controls/Button";
import { ColumnChanges } from "../diff/ColumnChanges";
import { Counts } from "../diff/Counts";
import { DatasetDiff } from "../diff/DatasetDiff";
import { counted } from "../format";
import { Icon } from "../Icon";
import { ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { Rehearse } from "./Rehearse";
import type { FollowedRequest } from "./useRequest";

/** What a request does to each dataset's columns and rows. Rows are offered only where they are approval's. */
export function dataChanges(followed: FollowedRequest): Map<string, DataChange> {
  const { request, changed } = followed;
  const { id, source, target, differing } = request;
  // The service compares the newest proposal, which is not the one that this approver has before them.
  const rehearsal =
    !changed && request.rehearsal?.run.status === "succeeded" && !request.rehearsal.outdated
      ? request.rehearsal
      : null;
  const byDataset = <T extends { dataset: string }>(items: readonly T[]) =>
    new Map(items.map((item) => [item.dataset, item]));
  const effects = byDataset(rehearsal?.effects ?? []);
  const schemas = byDataset(request.schemas);
  const arriving = byDataset(request.arriving);
  const unknown = byDataset(request.unknown_rows);
  const names = new Set([
    ...arriving.keys(),
    ...schemas.keys(),
    ...differing,
    ...unknown.keys(),
    ...effects.keys(),
  ]);

  const rows = (name: string) => {
    const rehearsed = rehearsal && !rehearsal.unknown.includes(name);
    const caveat = rehearsal?.impure.includes(name)
      ? ". Approval executes an impure step again, and may get other rows"
      : "";
    const reason = unknown.get(name)?.reason;
    if (changed) {
      return <div class="bf-Caption">Its rows show once you press Show the new version.</div>;
    }
    if (rehearsed && rehearsal.closed && reason) {
      return <div class="bf-Caption">The rehearsal's effect on it is not shown to you.</div>;
    }
    if (rehearsed && !rehearsal.closed) {
      return effects.has(name) ? (
        <RowDifferences
          key={rehearsal.run.id}
          id={id}
          identity={request.identity}
          name={name}
          basis={`${target} now, against the rehearsal${caveat}`}
        />
      ) : (
        <div class="bf-Caption">
          The rehearsal changed none of its rows on {target}
          {caveat}.
        </div>
      );
    }
    if (reason) {
      return <UnknownRows followed={followed} reason={reason} blocked={rehearsal !== null} />;
    }
    return (
      differing.includes(name) && (
        <RowDifferences
          key={request.identity}
          id={id}
          identity={request.identity}
          name={name}
          basis={`${target} now, against the rows on ${source}, which approval gives`}
        />
      )
    );
  };

  const describe = (name: string): DataChange => {
    const [effect, schema, arrival] = [effects.get(name), schemas.get(name), arriving.get(name)];
    return {
      summary: effect ? (
        <Counts counts={effect} />
      ) : (
        arrival && <span class="bf-Muted">{counted(arrival.row_count, "row")}</span>
      ),
      details: (
        <>
          {arrival && (
            <div class="bf-Caption">
              {target} lacks this source, so it arrives with its {counted(arrival.row_count, "row")}.
            </div>
          )}
          <ColumnChanges
            added={schema?.added ?? effect?.added_columns ?? []}
            removed={schema?.retired ?? effect?.removed_columns ?? []}
            gone={request.rebuilds.some(({ dataset }) => dataset === name) ? "removed" : "retired"}
          />
          {rows(name)}
        </>
      ),
    };
  };
  return new Map([...names].map((name) => [name, describe(name)]));
}

/** `blocked` is true where a rehearsal could not tell either. */
function UnknownRows(props: { followed: FollowedRequest; reason: string; blocked: boolean }) {
  const { request, refresher } = props.followed;
  const action = useAction();
  const mayRehearse = request.rights.rehearse && !props.blocked;
  return (
    <div>
      <div class="bf-UnknownRows">
        <span>
          <strong>Row differences</strong> are not known: {props.reason}.{" "}
          {props.blocked
            ? "It depends on a step that a rehearsal blocks."
            : !mayRehearse && `${request.approver} can rehearse the request to see them.`}
        </span>
        {mayRehearse && <Rehearse request={request} refresh={refresher.refresh} action={action} />}
      </div>
      {action.problem && <ProblemNotice problem={action.problem} />}
    </div>
  );
}

/** Comparing reads both datasets whole, so it waits to be asked. */
function RowDifferences({ basis, ...at }: { id: number; identity: string; name: string; basis: string }) {
  const [open, setOpen] = useState(false);
  return (
    <div>
      <div class="bf-Line bf-RowDifferences">
        <Button look="plain" expanded={open} onClick={() => setOpen(!open)}>
          <Icon name="next" />
          Row differences
        </Button>
        <span class="bf-Muted">{basis}</span>
      </div>
      {open && <DatasetDiff at={at} />}
    </div>
  );
}
