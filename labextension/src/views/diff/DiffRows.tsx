import type { ComparedColumn, DiffInfo } from "../../api/types";
import { counted, number } from "../format";
import { Cell } from "../grid/Cell";
import { isNumeric } from "../grid/filters";
import { Pager } from "../grid/Pager";
import { PAGE_SIZES, usePaging } from "../grid/usePaging";
import { Loading, ProblemNotice } from "../Notice";
import { useCall } from "../useCall";
import type { Sides } from "./comparison";
import { KINDS, type ChangeKind } from "./Counts";

/** The rows that differ, a page at a time. A column with changes shows its two values side by side. */
export function DiffRows(props: { info: DiffInfo; sides: Sides; only: ChangeKind | null; fill?: boolean }) {
  const { info, sides, only, fill } = props;
  const { rows } = info;
  const paging = usePaging(fill);
  const { offset, limit } = paging;
  const filters = only ? [{ column: rows.columns[0]?.name ?? "", test: "=" as const, value: only }] : [];
  const {
    result: page,
    problem,
    loading,
    retry,
  } = useCall("rows.page", { token: rows.token, offset, limit, filters, reveal: true });
  if (!page) {
    return problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />;
  }

  // In a wide dataset, what changed would otherwise be out of sight.
  const rank = (column: ComparedColumn) => (info.key.includes(column.name) ? 0 : column.changed ? 1 : 2);
  const columns = info.columns
    .toSorted((one, other) => rank(one) - rank(other))
    .map((column) => {
      const stored = rows.columns[column.after];
      return { ...column, type: stored?.type, numeric: stored && isNumeric(stored) };
    });

  return (
    <div class="bf-Grid bf-DiffRows" aria-busy={loading}>
      <div
        class="bf-Grid-scroller"
        style={paging.style}
        tabIndex={0}
        role="group"
        aria-label="Rows that differ"
      >
        <table>
          <thead ref={paging.head}>
            <tr>
              <td />
              {columns.map(({ name, changed, numeric }) => (
                <th
                  scope="col"
                  colSpan={changed ? 2 : 1}
                  data-numeric={numeric && !changed}
                  data-pair={changed > 0}
                >
                  <span class="bf-Grid-name">
                    <span>{name}</span>
                  </span>
                  {changed > 0 && <span class="bf-Muted"> {number(changed)} changed</span>}
                </th>
              ))}
            </tr>
            <tr>
              <td />
              {columns.map(({ name, changed, numeric, type }) =>
                (changed ? [sides.before, sides.after] : [info.key.includes(name) ? "key" : type]).map(
                  (words) => (
                    <th scope="col" data-numeric={numeric}>
                      <span class="bf-Grid-type">{words}</span>
                    </th>
                  ),
                ),
              )}
            </tr>
          </thead>
          <tbody>
            {page.rows.map((row) => {
              const kind = row[0] as ChangeKind;
              return (
                <tr data-change={kind}>
                  <th scope="row" class="bf-Toned" data-tone={KINDS[kind].tone}>
                    {KINDS[kind].sign} {kind}
                  </th>
                  {columns.map((column) => (
                    <Values
                      kind={kind}
                      column={column}
                      before={row[column.before] ?? null}
                      after={row[column.after] ?? null}
                    />
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {page.total > PAGE_SIZES[0] && (
        <footer class="bf-Footer">
          <span class="bf-Footer-help" />
          <span role="status">
            {number(page.offset + 1)}–{number(page.offset + page.rows.length)} of {counted(page.total, "row")}
          </span>
          <Pager paging={paging} total={page.total} />
        </footer>
      )}
    </div>
  );
}

interface ValuesProps {
  readonly kind: ChangeKind;
  readonly column: ComparedColumn & { readonly numeric?: boolean };
  readonly before: string | null;
  readonly after: string | null;
}

function Values({ kind, column: { changed, numeric }, before, after }: ValuesProps) {
  if (!changed) {
    return <Cell value={kind === "removed" ? before : after} numeric={numeric} />;
  }
  const differs = kind === "changed" && before !== after;
  return (
    <>
      {kind === "added" ? (
        <td />
      ) : (
        <Cell value={before} numeric={numeric} mark={differs ? "before" : undefined} />
      )}
      {kind === "removed" ? (
        <td />
      ) : (
        <Cell value={after} numeric={numeric} mark={differs ? "after" : undefined} />
      )}
    </>
  );
}
