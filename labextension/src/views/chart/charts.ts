import { createContext } from "preact";

import type { Chart, Kind } from "../../api/types";

export interface Drawing {
  readonly chart: Chart;
  readonly xKind: Kind | undefined;
  readonly yTitle: string;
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
