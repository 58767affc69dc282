/** What each refresh mode does, and which options have a meaning in it. */

import type { Mode } from "../../api/types";
import { isSet, type Values } from "./values";

export const MODES: Record<Mode, string> = {
  replace: "Each write replaces all the rows.",
  append: "Each batch is added to the rows.",
  upsert: "A batch's rows replace those with the same key.",
  history: "Each version of a key is a row, with valid_from and valid_to.",
};

const ONLY_IN: Readonly<Record<string, readonly Mode[]>> = {
  feed: ["append", "upsert", "history"],
  latest_by: ["upsert", "history"],
  deleted_when: ["upsert", "history"],
  close_missing: ["history"],
};

/** The options by which upsert and history match a batch's rows with the dataset's. */
export const MATCHING: readonly string[] = ["key", "latest_by", "deleted_when", "close_missing"];

export function modeOf({ mode }: Values): Mode {
  return isSet(mode) ? (mode as Mode) : "replace";
}

export function isKeyed(mode: Mode): boolean {
  return mode === "upsert" || mode === "history";
}

export function hasMeaning(name: string, mode: Mode): boolean {
  return ONLY_IN[name]?.includes(mode) ?? true;
}

/** `changed`, emptying what its mode hides. Until it is saved, going back to the earlier mode loses nothing. */
export function fittedToMode<V extends Values>(changed: V, saved: Values): V {
  const all = { ...saved, ...changed };
  const hidden = Object.keys(all).filter((name) => isSet(all[name]) && !hasMeaning(name, modeOf(all)));
  return { ...changed, ...Object.fromEntries(hidden.map((name) => [name, all[name] === true ? false : ""])) };
}
