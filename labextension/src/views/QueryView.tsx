import type { QueryInfo } from "../api/types";
import { counted } from "./format";
import { Grid } from "./grid/Grid";
import { Icon } from "./Icon";
import { Origins } from "./Origins";

export function QueryView({ query: { rows, origins } }: { query: QueryInfo }) {
  return (
    <section class="bf-View bf-Query" aria-label="Query result">
      <header class="bf-Header">
        <Icon name="table" />
        <span class="bf-Header-title">Query</span>
        <span class="bf-Header-facts">
          {counted(rows.row_count, "row")} · {counted(rows.columns.length, "column")}
        </span>
        <span class="bf-Header-end">
          <Origins origins={origins} />
        </span>
      </header>
      <Grid rows={rows} fill />
    </section>
  );
}
