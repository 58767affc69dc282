/** Chart.js, behind the interface that the views know. Hosts load it only when a chart is to be shown. */

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  ScatterController,
  Tooltip,
  type ChartDataset,
  type Scale,
} from "chart.js";

import type { ChartPoint } from "../api/types";
import { seriesOf, type Charts, type Drawing } from "../views/chart/charts";
import { counted } from "../views/format";
import { timeText, timeTicks } from "./times";

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  ScatterController,
  Tooltip,
);

const LONGEST_TICK = 22;
const LONGEST_TOOLTIP = 80;
/** Chart.js would pad 2E-11 with a zero for each of its decimal places. */
const TICKS = { minimumFractionDigits: 0 };
const EXACT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15, useGrouping: "min2" });

type Series = ReturnType<typeof seriesOf>[number];

/** In the middle, since addresses and codes tend to share their start. */
function cut(text: string, longest: number): string {
  const letters = Array.from(text);
  const half = longest / 2;
  return letters.length > longest
    ? [...letters.slice(0, half - 1), "…", ...letters.slice(-half)].join("")
    : text;
}

function nameOf({ label }: ChartPoint): string {
  return label === "" ? "(empty)" : (label ?? "(null)");
}

function isTime({ xKind }: Drawing): boolean {
  return xKind === "Date" || xKind === "Timestamp" || xKind === "Timestamp with time zone";
}

function allPoints({ chart }: Drawing): ChartPoint[] {
  return [...(chart.before ?? []), ...chart.points];
}

/** The point that each of a dataset's values stands for. A side may lack some of the bars. */
function placed(drawing: Drawing, points: readonly ChartPoint[]): readonly (ChartPoint | undefined)[] {
  if (drawing.chart.plan.kind !== "bar") {
    return points;
  }
  const length = Math.max(...allPoints(drawing).map(({ x }) => x)) + 1;
  return Array.from({ length }, (_, at) => points.find(({ x }) => x === at));
}

/** The earlier side is hollow or dashed, so that the two differ in more than colour. */
function marks(drawing: Drawing, { points, earlier }: Series, colour: string): ChartDataset {
  const { plan, step } = drawing.chart;
  const data = points.map(({ x, y }) => ({ x, y }));
  const fill = earlier ? "transparent" : colour;
  const look = {
    backgroundColor: fill,
    borderColor: colour,
    borderWidth: earlier ? 1 : 0,
    hoverBackgroundColor: fill,
    hoverBorderColor: colour,
  };
  switch (plan.kind) {
    case "bar": {
      const heights = placed(drawing, points).map((point) => point?.y ?? null);
      return { ...look, type: "bar", data: heights, maxBarThickness: 64 };
    }
    case "line":
      // The line breaks at a bucket with no rows.
      return {
        ...look,
        type: "line",
        data,
        borderWidth: 1.5,
        borderDash: earlier ? [4, 3] : [],
        pointRadius: points.length > 60 ? 1 : earlier ? 4 : 2.5,
        spanGaps: step === null || step * 1.5,
      };
    case "scatter": {
      const most = Math.log(Math.max(10, ...allPoints(drawing).map(({ rows }) => rows)));
      const pointRadius = points.map(({ rows }) => (earlier ? 3.5 : 2) + (2 * Math.log(rows)) / most);
      return { ...look, type: "scatter", data, pointRadius, pointHoverRadius: 5 };
    }
  }
}

function xScale(drawing: Drawing, color: string) {
  const { chart, xKind } = drawing;
  if (chart.plan.kind === "bar") {
    const labels = placed(drawing, allPoints(drawing)).map((point) =>
      point ? cut(nameOf(point), LONGEST_TICK) : "",
    );
    return { type: "category", labels, grid: { display: false }, ticks: { color, autoSkip: false } } as const;
  }
  if (isTime(drawing)) {
    const [first, last] = [Math.min, Math.max].map((end) => end(...allPoints(drawing).map(({ x }) => x)));
    return {
      type: "linear",
      bounds: "data",
      afterBuildTicks(scale: Scale) {
        const moments = first === last ? [first ?? 0] : timeTicks(scale.min, scale.max, xKind === "Date");
        scale.ticks = moments.map((value) => ({ value }));
      },
      ticks: { color, maxRotation: 0, callback: (value: string | number) => timeText(Number(value)) },
    } as const;
  }
  const precision = xKind === "Integer" || xKind === "Long" ? 0 : undefined;
  return { type: "linear", ticks: { color, precision, format: { ...TICKS, useGrouping: "min2" } } } as const;
}

/** The value at a point, and on a bar or a line also the other side's. */
function tooltip(drawing: Drawing, side: number, index: number): string[] {
  const { plan, step } = drawing.chart;
  const series = seriesOf(drawing);
  const point = placed(drawing, series[side]?.points ?? [])[index];
  if (!point) {
    return [];
  }
  const scattered = plan.kind === "scatter";
  const position = isTime(drawing) ? timeText(point.x) : EXACT.format(point.x);
  const x = scattered ? position : cut(nameOf(point), LONGEST_TOOLTIP);
  const about = scattered && point.rows > 1 ? "about " : "";
  const facts = ({ y, rows }: ChartPoint) => [
    ...(plan.y === null ? [] : [`${drawing.yTitle}: ${about}${EXACT.format(y)}`]),
    counted(rows, "row"),
  ];
  const values = (scattered ? series.slice(side, side + 1) : series).flatMap(({ points, name }) => {
    const own = scattered ? point : points.find((each) => each.x === point.x);
    const lines = own ? facts(own) : ["nothing to draw"];
    return name ? `${name} · ${lines.join(" · ")}` : lines;
  });
  return [`${plan.x}: ${step === null || point.label === null ? about : "from "}${x}`, ...values];
}

export const charts: Charts = {
  draw(canvas, drawing) {
    const { plan } = drawing.chart;
    const { color, borderTopColor, outlineColor, fontFamily } = getComputedStyle(canvas);
    const axis = (text: string) => ({
      title: { display: true, text, color },
      grid: { color: borderTopColor },
      border: { color: borderTopColor },
    });
    Chart.defaults.font.family = fontFamily;
    return new Chart(canvas, {
      type: plan.kind,
      data: {
        datasets: seriesOf(drawing).map((each) => marks(drawing, each, each.earlier ? color : outlineColor)),
      },
      options: {
        animation: false,
        locale: "en-US",
        maintainAspectRatio: false,
        interaction: { mode: "nearest", axis: plan.kind === "scatter" ? "xy" : "x", intersect: false },
        scales: {
          x: { ...axis(plan.x), ...xScale(drawing, color) },
          y: {
            ...axis(drawing.yTitle),
            beginAtZero: plan.kind === "bar" || plan.y === null,
            ticks: { color, precision: plan.y === null ? 0 : undefined, format: TICKS },
          },
        },
        plugins: {
          tooltip: {
            displayColors: false,
            callbacks: {
              title: () => "",
              label: ({ datasetIndex, dataIndex }) => tooltip(drawing, datasetIndex, dataIndex),
            },
            // Both sides' points at one place would say the same.
            filter: (_, index) => index === 0 || plan.kind === "scatter",
          },
        },
      },
    });
  },
};
