import type { ColumnInfo, Filter, Kind } from "../../api/types";

const NUMBERS: readonly Kind[] = ["Integer", "Long", "Float", "Double", "Decimal"];
const TIMES: readonly Kind[] = ["Date", "Timestamp", "Timestamp with time zone"];
const COMPARISON = /^(<=|>=|!=|<>|=|<|>)\s*(.*)$/s;
/** Text can itself start with a bracket, as `<b>` does, so there an order is asked for only with a space. */
const COMPARISON_OF_TEXT = /^((?:<=|>=|<>|<|>)(?=\s)|!=|=)\s*(.*)$/s;

export const FILTER_HELP = "Type a value, a comparison such as >= 10 or != JFK, “is null” or “is not null”.";

export function isNumeric(column: ColumnInfo): boolean {
  return NUMBERS.includes(column.kind);
}

/** What the text in a column's filter box asks for, or null while it asks for nothing. */
export function parseFilter(column: ColumnInfo, typed: string): Filter | null {
  const text = typed.trim();
  const words = text.toLowerCase().replace(/\s+/g, " ");
  if (words === "is null" || words === "is not null") {
    return { column: column.name, test: words };
  }
  const ordered = isNumeric(column) || TIMES.includes(column.kind);
  const [, operator, value = text] = (ordered ? COMPARISON : COMPARISON_OF_TEXT).exec(text) ?? [];
  if (!value) {
    return null;
  }
  // Someone who types 1 under `month` means January, and not October to December as well.
  const unstated = isNumeric(column) ? "=" : "contains";
  const test = (operator === "<>" ? "!=" : (operator ?? unstated)) as Filter["test"];
  return { column: column.name, test, value };
}
