import { useEffect, useState } from "preact/hooks";

import type { ColumnInfo, Filter } from "../../api/types";
import { useLatest } from "../useLatest";
import { FILTER_HELP, parseFilter } from "./filters";

/** Each filter reads the whole dataset, so none is sent for half a word. */
const TYPING_PAUSE_MS = 300;

export function FilterRow(props: { columns: readonly ColumnInfo[]; onChange: (filters: Filter[]) => void }) {
  const { columns, onChange } = props;
  // A dataset that reloads has new objects for the same columns, which must not turn the page.
  const latest = useLatest(columns);
  const [texts, setTexts] = useState<Readonly<Record<number, string>> | null>(null);

  useEffect(() => {
    if (!texts) {
      return;
    }
    const filters = latest.current.flatMap((column, index) => parseFilter(column, texts[index] ?? "") ?? []);
    const timer = setTimeout(() => onChange(filters), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [latest, texts, onChange]);

  return (
    <tr class="bf-Grid-filters">
      <td />
      {columns.map((column, index) => (
        <td>
          <input
            class="bf-Input"
            size={1}
            aria-label={`Filter ${column.name}`}
            title={FILTER_HELP}
            spellcheck={false}
            // Without this, Shift+Enter would run the notebook's cell again.
            data-lm-suppress-shortcuts="true"
            value={texts?.[index] ?? ""}
            onInput={({ currentTarget: { value } }) => setTexts((before) => ({ ...before, [index]: value }))}
          />
        </td>
      ))}
    </tr>
  );
}
