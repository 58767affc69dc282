import { Fragment } from "preact";

import type { Node, Outcome } from "../../api/types";
import { counted } from "../format";
import { Icon } from "../Icon";
import { NODE, type Layout } from "./layout";
import { iconOf, statusOf } from "./looks";
import { NodeColumns } from "./NodeColumns";
import type { Columns } from "./useColumns";

const MOST_TRACED = 3;

export interface DrawingProps {
  readonly nodes: readonly Node[];
  readonly layout: Layout;
  readonly outcomes: ReadonlyMap<string, Outcome>;
  readonly selected: string | undefined;
  /** The nodes that stand out. By default all do. */
  readonly lit: ReadonlySet<string> | undefined;
  readonly columns: Columns;
}

/** The nodes and edges. The canvas handles their events, by their `data-node`. */
export function Drawing({ nodes, layout, outcomes, selected, lit, columns }: DrawingProps) {
  const { opened, trace, toggle, follow } = columns;
  const dim = (name: string) => lit !== undefined && !lit.has(name);
  return (
    <>
      <svg class="bf-Graph-edges" aria-hidden="true">
        {layout.edges.map(({ from, to, path }) => (
          <path
            key={`${from} ${to}`}
            d={path}
            data-dim={dim(from) || dim(to)}
            data-own={from === selected || to === selected}
          />
        ))}
      </svg>
      {nodes.map((node, at) => {
        const { name, changed, row_count: rows } = node;
        const box = layout.boxes.get(name) ?? { x: 0, y: 0 };
        const expected = opened.get(name);
        const links = trace?.links.get(name);
        const { word, tone } = statusOf(node, outcomes.get(name));
        return (
          <Fragment key={name}>
            <button
              type="button"
              class="bf-Node"
              style={{
                left: `${box.x}px`,
                top: `${box.y}px`,
                width: `${NODE.width}px`,
                height: `${NODE.height}px`,
              }}
              title={name}
              aria-label={[name, word, changed && "changed"].filter(Boolean).join(", ")}
              aria-pressed={name === selected}
              tabIndex={(selected === undefined ? at === 0 : name === selected) ? 0 : -1}
              data-node={name}
              data-status={word}
              data-tone={tone}
              data-dim={dim(name)}
              data-open={expected !== undefined}
            >
              <span class="bf-Node-line">
                <Icon name={word === "running" ? "running" : iconOf(node)} />
                <strong class="bf-Clipped">{name}</strong>
              </span>
              {links && links.size > 0 && !expected ? (
                <span class="bf-Node-line">
                  {[...links].slice(0, MOST_TRACED).map(([column, link]) => (
                    <span key={column} class="bf-Trace-column bf-Clipped" data-link={link}>
                      {column}
                    </span>
                  ))}
                  {links.size > MOST_TRACED && <span class="bf-Muted">+{links.size - MOST_TRACED}</span>}
                </span>
              ) : (
                <span class="bf-Node-line">
                  <span class="bf-Toned">{word}</span>
                  {rows !== null && word !== "not run" && (
                    <span class="bf-Muted bf-Clipped">· {counted(rows, "row")}</span>
                  )}
                </span>
              )}
              {trace?.info.python.includes(name) && <span class="bf-Node-python">uses every column</span>}
              {changed && <span class="bf-Node-changed">changed</span>}
            </button>
            {node.kind !== "writer" && (
              <button
                type="button"
                class="bf-Node-opener"
                style={{ left: `${box.x + NODE.width}px`, top: `${box.y}px` }}
                title={expected ? "Hide its columns" : "Show its columns"}
                aria-expanded={expected !== undefined}
                tabIndex={name === selected || expected ? 0 : -1}
                data-opens={name}
                onClick={(event) => {
                  event.stopPropagation();
                  toggle(name);
                }}
              >
                <Icon name="next" />
              </button>
            )}
            {expected && (
              <NodeColumns
                {...{ name, box, expected, links }}
                chosen={trace?.info.dataset === name ? trace.info.column : undefined}
                dim={dim(name)}
                onTrace={follow}
              />
            )}
          </Fragment>
        );
      })}
    </>
  );
}
