import type { Node, Outcome } from "../../api/types";
import { counted } from "../format";
import { Icon } from "../Icon";
import { NODE, type Layout } from "./layout";
import { iconOf, statusOf } from "./looks";

export interface DrawingProps {
  readonly nodes: readonly Node[];
  readonly layout: Layout;
  readonly outcomes: ReadonlyMap<string, Outcome>;
  readonly selected: string | undefined;
  /** The nodes that stand out. By default all do. */
  readonly lit: ReadonlySet<string> | undefined;
}

/** The nodes and edges. The canvas handles their events, by their `data-node`. */
export function Drawing({ nodes, layout, outcomes, selected, lit }: DrawingProps) {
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
        const box = layout.boxes.get(name);
        const { word, tone } = statusOf(node, outcomes.get(name));
        return (
          <button
            key={name}
            type="button"
            class="bf-Node"
            style={{
              left: `${box?.x ?? 0}px`,
              top: `${box?.y ?? 0}px`,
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
          >
            <span class="bf-Node-line">
              <Icon name={word === "running" ? "running" : iconOf(node)} />
              <strong class="bf-Clipped">{name}</strong>
            </span>
            <span class="bf-Node-line">
              <span class="bf-Toned">{word}</span>
              {rows !== null && word !== "not run" && (
                <span class="bf-Muted bf-Clipped">· {counted(rows, "row")}</span>
              )}
            </span>
            {changed && <span class="bf-Node-changed">changed</span>}
          </button>
        );
      })}
    </>
  );
}
