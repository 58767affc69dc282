import { useState } from "preact/hooks";

import type { RequestInfo } from "../../api/types";
import type { DataChange } from "../changes/ChangeList";
import { Button } from "../controls/Button";
import { ColumnChanges } from "../diff/ColumnChanges";
import type { DiffAddress } from "../diff/comparison";
import { Counts } from "../diff/Counts";
import { DatasetDiff } from "../diff/DatasetDiff";
import { counted } from "../format";
import { Icon } from "../Icon";

/** What a request does to each dataset's columns and rows. A rehearsal knows best, and then the branch's own runs. */
export function dataChanges(request: RequestInfo): Map<string, DataChange> {
  const { id, dataflow, source, target, rehearsal, differing } = request;
  const byDataset = <T extends { dataset: string }>(items: readonly T[]) =>
    new Map(items.map((item) => [item.dataset, item]));
  const effects = byDataset(rehearsal && !rehearsal.outdated ? rehearsal.effects : []);
  const schemas = byDataset(request.schemas);
  const arriving = byDataset(request.arriving);
  const names = new Set([...arriving.keys(), ...schemas.keys(), ...differing, ...effects.keys()]);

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
            gone="retired"
          />
          {effect ? (
            <RowDifferences
              at={{ id, name }}
              state={rehearsal?.run.id}
              basis={`${target} now, against the rehearsal`}
            />
          ) : (
            differing.includes(name) && (
              <RowDifferences
                at={{ on: { dataflow, branch: source }, against: target, name }}
                state={request.identity}
                basis={`${target} now, against the last run on ${source}`}
              />
            )
          )}
        </>
      ),
    };
  };
  return new Map([...names].map((name) => [name, describe(name)]));
}

/** Comparing reads both datasets whole, so it waits to be asked. It is repeated when `state` changes. */
function RowDifferences({ at, state, basis }: { at: DiffAddress; state: unknown; basis: string }) {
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
      {open && <DatasetDiff key={state} at={at} />}
    </div>
  );
}
