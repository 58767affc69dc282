import { useMemo } from "preact/hooks";

import type { ChartChoice, DiffInfo } from "../../api/types";
import { ChartPane } from "../chart/ChartPane";
import { counted } from "../format";
import type { Sides } from "./comparison";

interface Props {
  readonly info: DiffInfo;
  readonly sides: Sides;
  readonly choice: ChartChoice;
  readonly onChoose: (choice: ChartChoice) => void;
}

/** Both sides whole, on the same axes. A total over the rows that differ would be neither side's. */
export function DiffChart({ info, sides: { before, after }, choice, onChoose }: Props) {
  const sides = useMemo(() => ({ before, after }), [before, after]);
  const { before_rows: earlier, after_rows: later } = info;
  const rows = later ?? earlier;
  const columns = info.columns.map(({ name }) => name);
  if (!rows || columns.length === 0) {
    return <div class="bf-Empty">The two sides have no column in common.</div>;
  }
  // A column that was chosen can be gone from newer rows.
  const kept = (name?: string | null) => (name && columns.includes(name) ? name : undefined);
  return (
    <>
      <ChartPane
        rows={rows}
        before={earlier && later ? { token: earlier.token, columns } : undefined}
        sides={sides}
        choice={{ ...choice, x: kept(choice.x), y: kept(choice.y) }}
        onChoose={onChoose}
      />
      <footer class="bf-Footer bf-Legend">
        {earlier && later ? (
          <>
            <span data-side="before">
              Before: {before}, {counted(earlier.row_count, "row")}
            </span>
            <span data-side="after">
              After: {after}, {counted(later.row_count, "row")}
            </span>
            <span>Unchanged rows count too.</span>
          </>
        ) : (
          <span data-side="after">
            {later ? after : before}: {counted(rows.row_count, "row")}. The other side lacks the dataset.
          </span>
        )}
      </footer>
    </>
  );
}
