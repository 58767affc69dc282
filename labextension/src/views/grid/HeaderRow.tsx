import type { ColumnInfo, Sort } from "../../api/types";
import { Icon } from "../Icon";
import { isNumeric } from "./filters";

interface Props {
  readonly columns: readonly ColumnInfo[];
  readonly sort?: Sort | null;
  /** Left out where there is nothing to sort. */
  readonly onSort?: (sort: Sort | null) => void;
}

export function HeaderRow({ columns, sort, onSort }: Props) {
  return (
    <tr>
      <td class="bf-Grid-position" />
      {columns.map((column) => {
        const own = sort?.column === column.name ? sort : null;
        return (
          <th
            scope="col"
            data-numeric={isNumeric(column)}
            aria-sort={own ? (own.descending ? "descending" : "ascending") : undefined}
            title={[`${column.name}: ${column.type}`, column.description].filter(Boolean).join("\n")}
          >
            <button disabled={!onSort} onClick={() => onSort?.(nextSort(column, own))}>
              <span class="bf-Grid-name">
                <span>{column.name}</span>
                {own && <Icon name={own.descending ? "down" : "up"} />}
              </span>
              <span class="bf-Grid-type">
                {column.type}
                {column.retired && (
                  <span class="bf-Toned" data-tone="warning">
                    {" "}
                    · retired
                  </span>
                )}
              </span>
            </button>
          </th>
        );
      })}
    </tr>
  );
}

/** Ascending, then descending, then as stored. */
function nextSort(column: ColumnInfo, own: Sort | null): Sort | null {
  return own?.descending ? null : { column: column.name, descending: own !== null };
}
