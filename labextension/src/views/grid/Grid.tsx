import type { ComponentChildren } from "preact";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { ChartChoice, ColumnInfo, Filter, Page, RowSet, Sort } from "../../api/types";
import { ChartPane } from "../chart/ChartPane";
import { Tabs } from "../controls/Tabs";
import { counted, number } from "../format";
import { Icon } from "../Icon";
import { ProblemNotice } from "../Notice";
import { useCall } from "../useCall";
import { Cell } from "./Cell";
import { FilterRow } from "./FilterRow";
import { FILTER_HELP, isNumeric } from "./filters";
import { HeaderRow } from "./HeaderRow";
import { Pager } from "./Pager";
import { PAGE_SIZES, usePaging } from "./usePaging";

const TABS = ["Table", "Chart"] as const;

interface Selection {
  readonly sort: Sort | null;
  readonly filters: readonly Filter[];
}

interface Props {
  readonly rows: RowSet;
  /** A further row of the header. */
  readonly underNames?: ComponentChildren;
  /** Whether it is its screen's main grid, which takes the height of a panel. */
  readonly fill?: boolean;
}

/** Any number of rows, in pages or as a chart. Newer rows of the same columns keep all that the user has chosen. */
export function Grid(props: Props) {
  return (
    <PagedGrid key={JSON.stringify(props.rows.columns.map(({ name, type }) => [name, type]))} {...props} />
  );
}

function PagedGrid({ rows, underNames, fill }: Props) {
  const { columns, token } = rows;
  const paging = usePaging(fill);
  const { offset, limit, turnTo } = paging;
  const [selection, setSelection] = useState<Selection>({ sort: null, filters: [] });
  const [filtering, setFiltering] = useState(false);
  const select = useCallback(
    (change: Partial<Selection>) => {
      setSelection((before) => ({ ...before, ...change }));
      turnTo(0);
    },
    [turnTo],
  );
  const setFilters = useCallback((filters: Filter[]) => select({ filters }), [select]);
  const {
    result: page,
    problem,
    loading,
    retry,
  } = useCall("rows.page", { token, offset, limit, ...selection });
  useLayoutEffect(() => {
    if (page && page.offset >= page.total) {
      turnTo(0);
    }
  }, [page, turnTo]);
  const table = useSteadyColumns(page);
  const body = useRef<HTMLDivElement>(null);
  // The chart takes at least the table's height, so that the tabs stay under the pointer.
  const [charting, setCharting] = useState<{ minHeight?: string }>();
  const [choice, setChoice] = useState<ChartChoice>({});
  const show = (tab: (typeof TABS)[number]) =>
    setCharting(tab === "Chart" ? { minHeight: `${body.current?.offsetHeight ?? 0}px` } : undefined);

  return (
    <div class="bf-Grid" aria-busy={loading}>
      <div ref={body} class="bf-Grid-body" style={charting}>
        <div class="bf-Grid-scroller" style={paging.style} hidden={charting && !filtering}>
          <table ref={table}>
            <thead ref={paging.head}>
              <HeaderRow columns={columns} sort={selection.sort} onSort={(sort) => select({ sort })} />
              {!charting && underNames}
              {filtering && <FilterRow columns={columns} onChange={setFilters} />}
            </thead>
            <tbody hidden={charting !== undefined}>
              {page ? (
                <Rows columns={columns} page={page} />
              ) : (
                loading && <Placeholders columns={columns} count={Math.min(limit, rows.row_count)} />
              )}
            </tbody>
          </table>
        </div>
        {charting && (
          <div class="bf-Grid-chart" role="tabpanel" aria-label="Chart">
            <ChartPane rows={rows} filters={selection.filters} choice={choice} onChoose={setChoice} />
          </div>
        )}
      </div>
      {problem && !charting && (
        <ProblemNotice problem={problem} onRetry={problem.kind === "Invalid" ? undefined : retry} />
      )}
      {page?.total === 0 && !charting && (
        <div class="bf-Empty">{rows.row_count ? "No rows pass these filters." : "There are no rows."}</div>
      )}
      {(rows.row_count > 1 || filtering || charting) && (
        <footer class="bf-Footer">
          <Tabs names={TABS} current={charting ? "Chart" : "Table"} onChange={show} />
          <button
            class="bf-Button bf-Button-plain"
            aria-pressed={filtering}
            onClick={() => {
              setFiltering(!filtering);
              if (selection.filters.length > 0) {
                setFilters([]);
              }
            }}
          >
            <Icon name="filter" />
            Filter
          </button>
          <span class="bf-Footer-help">{filtering && FILTER_HELP}</span>
          <span role="status">{page ? position(page, rows, !charting) : loading && "Loading…"}</span>
          {rows.row_count > PAGE_SIZES[0] && !charting && (
            <Pager paging={paging} total={page?.total ?? rows.row_count} />
          )}
        </footer>
      )}
    </div>
  );
}

/** Columns that have no rows to go with them, and the reason. */
export function EmptyGrid(props: { columns: readonly ColumnInfo[]; children: ComponentChildren }) {
  return (
    <div class="bf-Grid">
      {props.columns.length > 0 && (
        <div class="bf-Grid-scroller">
          <table>
            <thead>
              <HeaderRow columns={props.columns} />
            </thead>
          </table>
        </div>
      )}
      <div class="bf-Empty">{props.children}</div>
    </div>
  );
}

function Rows({ columns, page }: { columns: readonly ColumnInfo[]; page: Page }) {
  const numeric = columns.map(isNumeric);
  return (
    <>
      {page.rows.map((row, index) => (
        <tr>
          <th scope="row" class="bf-Grid-position">
            {number(page.offset + index + 1)}
          </th>
          {row.map((value, column) => (
            <Cell value={value} numeric={numeric[column]} />
          ))}
        </tr>
      ))}
    </>
  );
}

/** As tall as the rows to come, so that the notebook does not jump when they arrive. */
function Placeholders({ columns, count }: { columns: readonly ColumnInfo[]; count: number }) {
  return (
    <>
      {Array.from({ length: count }, () => (
        <tr class="bf-Grid-placeholder" aria-hidden="true">
          <td class="bf-Grid-position" />
          {columns.map(() => (
            <td />
          ))}
        </tr>
      ))}
    </>
  );
}

function position(page: Page, rows: RowSet, paged: boolean): string {
  const of = page.total === rows.row_count ? "" : ` (filtered from ${number(rows.row_count)})`;
  return !paged || page.rows.length === page.total
    ? counted(page.total, "row") + of
    : `${number(page.offset + 1)}–${number(page.offset + page.rows.length)} of ${number(page.total)}${of}`;
}

/** Lets columns grow from page to page but never shrink, so that headers stay under the pointer. */
function useSteadyColumns(page: Page | undefined) {
  const table = useRef<HTMLTableElement>(null);
  useLayoutEffect(() => {
    const cells = [...(table.current?.rows[0]?.cells ?? [])];
    const widths = cells.map((cell) => cell.getBoundingClientRect().width);
    cells.forEach((cell, index) => {
      if (widths[index]) {
        cell.style.minWidth = `${widths[index]}px`;
      }
    });
  }, [page]);
  return table;
}
