import type { ColumnInfo, Filter, Kind } from "../../api/types";

const NUMBERS: readonly Kind[] = ["Integer", "Long", "Float", "Double", "Decimal"];
const COMPARISON = /^(<=|>=|!=|<>|=|<|>)\s*(.*)$/s;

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
  const [, operator, value = text] = COMPARISON.exec(text) ?? [];
  if (!value) {
    return null;
  }
  // Someone who types 1 under `month` means January, and not October to December as well.
  const unstated = isNumeric(column) ? "=" : "contains";
  const test = (operator === "<>" ? "!=" : (operator ?? unstated)) as Filter["test"];
  return { column: column.name, test, value };
}
