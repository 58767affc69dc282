import type { LowCodeStep } from "../../api/types";

export type StepKind = LowCodeStep["kind"];

export const KINDS: Record<StepKind, string> = {
  from: "Start from",
  filter: "Filter rows",
  select: "Select columns",
  rename: "Rename columns",
  derive: "Derive columns",
  cast: "Change types",
  join: "Join",
  union: "Add the rows of",
  aggregate: "Aggregate",
  deduplicate: "Deduplicate",
  fill_nulls: "Fill nulls",
};

export function blank(kind: StepKind): LowCodeStep {
  return { kind, dataset: "", expression: "", columns: [], pairs: [], how: "inner", order: "" };
}

/** A step in one line. */
export function summaryOf({ dataset, expression, columns, pairs }: LowCodeStep): string {
  return [dataset, expression, ...columns, ...pairs.map(([column]) => column)].filter(Boolean).join(", ");
}
