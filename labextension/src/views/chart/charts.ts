import { createContext } from "preact";

import type { Chart, Kind } from "../../api/types";

export interface Drawing {
  readonly chart: Chart;
  readonly xKind: Kind | undefined;
  readonly yTitle: string;
  /** What the two sides are called, if the chart compares. */
  readonly sides?: Readonly<Record<"before" | "after", string>>;
}

/** Each side's points, the earlier first. Only sides that are compared have names. */
export function seriesOf({ chart, sides }: Drawing) {
  const after = { points: chart.points, earlier: false, name: chart.before ? sides?.after : undefined };
  return chart.before ? [{ points: chart.before, earlier: true, name: sides?.before }, after] : [after];
}

/** What `src/chart` exports. It is as large as all the views, so they never import it. */
export interface Charts {
  /** It takes its font and its colours from the canvas's style: `color`, `border-color` and `outline-color`. */
  draw(canvas: HTMLCanvasElement, drawing: Drawing): { destroy(): void };
}

export type LoadCharts = () => Promise<Charts>;

export const ChartsContext = createContext<LoadCharts>(() =>
  Promise.reject(new Error("A view that shows a chart needs a ChartsContext around it.")),
);
