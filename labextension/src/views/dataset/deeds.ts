/** What can be done to a dataset from its screen, each with the question that comes first. */

import type { Client } from "../../api/client";
import type { ColumnInfo, DatasetInfo, DatasetVersion, RunInfo } from "../../api/types";
import { counted } from "../format";
import { succeeded } from "../run/watching";

export interface Deed {
  readonly question: string;
  readonly consequence: string;
  readonly button: string;
  readonly destroys: boolean;
  /** The service's reason for refusing it here, and a title for that. */
  readonly refusal: string | null;
  readonly refused: string;
  /** Resolves with what happened, in words. */
  readonly perform: (client: Client) => Promise<string>;
}

export async function notesOf(client: Client, queued: Promise<RunInfo>): Promise<string> {
  const { steps } = await succeeded(client, await queued);
  return steps.flatMap((step) => [...step.notes, ...step.warnings.map((each) => each.message)]).join(" ");
}

export function deleteColumn({ on, name, columns_return }: DatasetInfo, column: ColumnInfo): Deed {
  const warning = columns_return && !column.retired ? ` ${columns_return}` : "";
  return {
    question: `Delete the column “${column.name}”?`,
    consequence: `Its values are removed from ${name} on ${on.branch}. This cannot be undone.${warning}`,
    button: "Delete the column",
    destroys: true,
    refusal: column.undeletable,
    refused: `“${column.name}” cannot be deleted`,
    perform: (client) =>
      notesOf(client, client.call("dataset.drop_column", { on, name, column: column.name })),
  };
}

export function reset({ on, name, mode, source, refusals }: DatasetInfo): Deed {
  const versions = mode === "history" ? ", with every earlier version of each key" : "";
  const afterwards = source
    ? " It forgets which files it has had, so they can be imported again."
    : " A run does not bring back batches that are no longer upstream.";
  return {
    question: `Reset ${name}?`,
    consequence: `Its rows and state on ${on.branch} are emptied${versions}. Its columns stay.${mode === "replace" ? "" : afterwards}`,
    button: "Reset",
    destroys: true,
    refusal: refusals.reset,
    refused: `${name} cannot be reset here`,
    perform: (client) => notesOf(client, client.call("dataset.reset", { on, name })),
  };
}

export function clone({ on, name }: DatasetInfo): Deed {
  return {
    question: `Take production's ${name}?`,
    consequence: `Production's rows and state, as they are now, will replace those on ${on.branch}.`,
    button: "Take production's rows",
    destroys: false,
    refusal: null,
    refused: "",
    perform: (client) => notesOf(client, client.call("dataset.clone", { on, name })),
  };
}

export function discard({ on, name }: DatasetInfo): Deed {
  return {
    question: `Discard this copy of ${name}?`,
    consequence: `Its rows and history on ${on.branch} are removed. The branch then reads production's, unless its code or inputs differ.`,
    button: "Discard the copy",
    destroys: true,
    refusal: null,
    refused: "",
    perform: (client) => notesOf(client, client.call("dataset.discard", { on, name })),
  };
}

export function restore({ on, name, source, mode, refusals }: DatasetInfo, version: DatasetVersion): Deed {
  const later = source
    ? " A step that takes its batches will not get the later imports that it has yet to take. To undo those that it has taken, restore its dataset too."
    : "";
  const versions =
    mode === "history" ? " What its keys went through since then is no longer in its rows." : "";
  return {
    question: `Restore version ${version.number}?`,
    consequence: `Its ${counted(version.row_count, "row")} will replace those of ${name} on ${on.branch}, as a new version.${versions}${later}`,
    button: "Restore this version",
    destroys: false,
    refusal: refusals.restore,
    refused: `${name} cannot be restored here`,
    perform: (client) =>
      notesOf(client, client.call("dataset.restore", { on, name, version: version.number, overwrite: true })),
  };
}

export function undoRebuild({ on, name, refusals }: DatasetInfo): Deed {
  return {
    question: `Undo the rebuild of ${name}?`,
    consequence: `Its last rebuild on ${on.branch} is taken back, with the settings that it chose. Its code stays as it is.`,
    button: "Undo it",
    destroys: false,
    refusal: refusals.edit,
    refused: `The rebuild of ${name} cannot be undone here`,
    perform: async (client) =>
      `The rebuild is undone. ${await notesOf(client, client.call("dataset.undo_rebuild", { on, name }))}`,
  };
}

export function reference({ on, name, refusals }: DatasetInfo): Deed {
  const address = `\`${on.dataflow}.${name}\``;
  return {
    question: `Reference ${name}?`,
    consequence: `The library will list it, and other dataflows can read it as ${address}. This cannot be undone.`,
    button: "List it in the library",
    destroys: false,
    refusal: refusals.reference,
    refused: `${name} cannot be referenced`,
    async perform(client) {
      const listed = await client.call("library.reference", { on, names: [name] });
      return listed.length > 0
        ? `The library lists it as ${address}.`
        : `The library will list it as ${address} once it is in production.`;
    },
  };
}
