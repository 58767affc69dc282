import { CallError, problemOf } from "../../api/client";
import type { Option } from "../../api/options";
import type { TransformationInfo } from "../../api/types";

/** Options' values by name, as their fields hold them. One that is not set may be absent. */
export type Values = TransformationInfo["options"];
export type Value = Values[string];
export type Pair = readonly [string, string];

export function isSet(value: Value | undefined): boolean {
  return typeof value === "object" ? value.flat().some(Boolean) : Boolean(value);
}

/** Whether a transformation with these values has a use for the option. One that is set never hides. */
export function applies({ name, needs }: Option, values: Values): boolean {
  const [fetches, sends] = [isSet(values.connection), isSet(values.to_connection)];
  const met = {
    python: values.language === "python",
    sql: values.language === "sql" && !sends,
    query: values.language !== "python" && !fetches,
    dataset: !values.writer && !sends,
    rows: !values.writer || sends,
    connection: fetches,
    to_connection: sends,
  };
  return needs === null || met[needs] || isSet(values[name]);
}

/** The `changed` values as an operation takes them. What they leave out stays as it is in `saved`. */
export function argumentsOf(options: readonly Option[], changed: Values, saved: Values): object {
  const all: Record<string, unknown> = {};
  for (const option of options) {
    const { name, within } = option;
    const value = changed[name];
    if (value !== undefined) {
      const part = within ? ((all[within] ??= {}) as typeof all) : all;
      const sent = sentFor(option, value, saved[name]);
      if (sent === null) {
        part.remove = [...((part.remove ?? []) as string[]), name];
      } else {
        part[name] = sent;
      }
    }
  }
  return all;
}

function sentFor(option: Option, value: Value, saved: Value | undefined): unknown {
  if (!isSet(value)) {
    return option.blank;
  }
  if (option.kind === "list") {
    return (value as readonly string[]).filter(Boolean);
  }
  if (option.kind !== "pairs") {
    return value;
  }
  const pairs = (value as readonly Pair[])
    .map(([name, text]): Pair => [name, text.trim()])
    .filter((pair) => pair.some(Boolean));
  const half = pairs.find((pair) => !pair.every(Boolean));
  if (half) {
    const message = `\`${option.flags[0]}\` has only half of an entry: ${half.join("")}.`;
    throw new CallError({ ...problemOf(message), hint: "Fill in its other half, or remove it." });
  }
  // Entries are added to those that are saved, and an empty value removes one.
  const removed = ((saved ?? []) as readonly Pair[]).map(([name]): Pair => [name, ""]);
  return Object.fromEntries([...removed, ...pairs]);
}
