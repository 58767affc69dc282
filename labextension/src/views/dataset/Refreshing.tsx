import type { DatasetInfo } from "../../api/types";
import { Badge } from "../Badge";
import { counted } from "../format";
import { Notice } from "../Notice";
import { MODES } from "../options/modes";

/** How a dataset takes new rows and how they lie, unless there is nothing to say of either. */
export function Refreshing({ dataset }: { dataset: DatasetInfo }) {
  const { mode, key, latest_by: latest, deleted_when: deleted, partition_by: declared } = dataset;
  const { rows, partitions, partitioned_by: actual } = dataset;
  const facts = [
    key.length > 0 && `key ${key.join(", ")}`,
    latest && `latest by ${latest}`,
    deleted && `deleted when ${deleted}`,
    dataset.close_missing && "closes missing keys",
    rows
      ? actual.length > 0 && `${counted(partitions, "partition")} by ${actual.join(", ")}`
      : declared.length > 0 && `partitioned by ${declared.join(", ")}`,
  ].filter(Boolean);
  const moves = rows && !dataset.awaits && declared.join().toLowerCase() !== actual.join().toLowerCase();
  return (
    <>
      {(mode !== "replace" || facts.length > 0) && (
        <div class="bf-Caption bf-Line" role="group" aria-label="Refreshing">
          <Badge title={MODES[mode]}>{mode}</Badge>
          <span>{facts.join(" · ")}</span>
        </div>
      )}
      {moves && (
        <Notice tone="info">
          {moverOf(dataset)} moves its rows{" "}
          {declared.length > 0 ? `into partitions by ${declared.join(", ")}` : "out of their partitions"}.
          They stay the same rows.
        </Notice>
      )}
    </>
  );
}

function moverOf({ origin, source, mode }: DatasetInfo): string {
  if (!origin.inherited) {
    return source ? "The next run or import" : "The next run";
  }
  return !source && mode === "replace" ? "Approval, or a run of this step," : "Approval";
}
