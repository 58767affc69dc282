import type { DatasetInfo, MetadataEdit } from "../../api/types";
import { fittedToMode } from "../options/modes";
import { isSet } from "../options/values";

/** A dataset's metadata as its form holds it. What is absent is empty. */
export function metadataOf(dataset: DatasetInfo) {
  return {
    title: dataset.title ?? "",
    description: dataset.description ?? "",
    owner: dataset.owner,
    classification: dataset.classification ?? ("" as const),
    sensitivity: dataset.sensitivity,
    mode: dataset.mode,
    labels: dataset.labels,
    key: dataset.key,
    latest_by: dataset.latest_by ?? "",
    deleted_when: dataset.deleted_when ?? "",
    close_missing: dataset.close_missing,
    partition_by: dataset.partition_by,
  };
}

export type Metadata = ReturnType<typeof metadataOf>;

/** Only what differs, so that saving leaves alone what someone else has changed meanwhile. Null if nothing does. */
export function editOf(saved: Metadata, edited: Partial<Metadata>): MetadataEdit | null {
  const partitions = edited.partition_by && { partition_by: edited.partition_by.filter(Boolean) };
  const key = edited.key && { key: edited.key.filter(Boolean) };
  const changed = Object.entries(fittedToMode({ ...edited, ...key, ...partitions }, saved)).filter(
    ([field, value]) => JSON.stringify(value) !== JSON.stringify(saved[field as keyof Metadata]),
  );
  if (changed.length === 0) {
    return null;
  }
  return {
    ...Object.fromEntries(changed.filter(([, value]) => isSet(value))),
    remove: changed.filter(([, value]) => !isSet(value)).map(([field]) => field),
  };
}

/** The labels that are `saved` now, with those that the user has added to `base` and less those taken from it. */
export function relabelled(saved: readonly string[], base: readonly string[], edited: readonly string[]) {
  const kept = saved.filter((label) => edited.includes(label) || !base.includes(label));
  return [...new Set([...kept, ...edited.filter((label) => !base.includes(label))])];
}
