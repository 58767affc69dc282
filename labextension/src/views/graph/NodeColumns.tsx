import type { ExpectedColumns, Link } from "../../api/types";
import { NODE, type Box } from "./layout";
import { THROUGH } from "./useColumns";

const ROW = 20;
const MOST_ROWS = 10.5;
const PADDING = 7;

/** How much an open node grows. A long list scrolls, and one that is not final says so in a row of its own. */
export function heightOf({ columns, known }: ExpectedColumns): number {
  return Math.min(MOST_ROWS, columns.length + (known ? 0 : 1)) * ROW + PADDING;
}

interface Props {
  readonly name: string;
  readonly box: Box;
  readonly expected: ExpectedColumns;
  /** The column that is being traced, if it is one of these. */
  readonly chosen: string | null | undefined;
  readonly links: ReadonlyMap<string, Link> | undefined;
  readonly dim: boolean;
  readonly onTrace: (name: string, column: string) => void;
}

/** The columns of an open node, beneath it. */
export function NodeColumns({ name, box, expected, chosen, links, dim, onTrace }: Props) {
  return (
    <div
      class="bf-Node-columns"
      role="group"
      aria-label={`Columns of ${name}`}
      data-dim={dim}
      style={{
        left: `${box.x}px`,
        top: `${box.y + NODE.height}px`,
        width: `${NODE.width}px`,
        height: `${heightOf(expected)}px`,
        "--bf-row": `${ROW}px`,
      }}
      onClick={(event) => event.stopPropagation()}
      onWheel={(event) => {
        const { scrollHeight, clientHeight } = event.currentTarget;
        if (scrollHeight > clientHeight && !event.ctrlKey && !event.metaKey) {
          event.stopPropagation();
        }
      }}
    >
      {expected.columns.map(({ name: column, type }) => {
        const link = links?.get(column);
        return (
          <button
            key={column}
            type="button"
            title={`${column}: ${type}. ${link ? `Linked through ${THROUGH[link]}.` : "Click to trace it."}`}
            aria-label={column}
            aria-pressed={chosen === null || chosen === column}
            data-link={link}
            onClick={() => onTrace(name, column)}
          >
            <span class="bf-Clipped">{column}</span>
            <span class="bf-Clipped bf-Muted">{type}</span>
          </button>
        );
      })}
      {!expected.known && (
        <div class="bf-Muted">
          {expected.columns.length > 0 ? "A run may change them" : "Not known until it runs"}
        </div>
      )}
    </div>
  );
}
