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
import type { Charts, Drawing } from "../views/chart/charts";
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

const LONGEST_TICK = 20;
const LONGEST_TOOLTIP = 80;
const EXACT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15, useGrouping: "min2" });

function cut(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest - 1)}…` : text;
}

function nameOf({ label }: ChartPoint): string {
  return label === "" ? "(empty)" : (label ?? "(null)");
}

function isTime({ xKind }: Drawing): boolean {
  return xKind === "Date" || xKind === "Timestamp" || xKind === "Timestamp with time zone";
}

function marks({ chart: { plan, points, step } }: Drawing, colour: string): ChartDataset {
  const data = points.map(({ x, y }) => ({ x, y }));
  const colours = {
    backgroundColor: colour,
    borderColor: colour,
    hoverBackgroundColor: colour,
    hoverBorderColor: colour,
  };
  switch (plan.kind) {
    case "bar":
      return { ...colours, type: "bar", data: points.map(({ y }) => y), maxBarThickness: 64 };
    case "line":
      // The line breaks at a bucket with no rows.
      return {
        ...colours,
        type: "line",
        data,
        borderWidth: 1.5,
        pointRadius: points.length > 60 ? 1 : 2.5,
        spanGaps: step === null || step * 1.5,
      };
    case "scatter": {
      const most = Math.log(Math.max(10, ...points.map(({ rows }) => rows)));
      const pointRadius = points.map(({ rows }) => 2 + (2 * Math.log(rows)) / most);
      return { ...colours, type: "scatter", data, borderWidth: 0, pointRadius, pointHoverRadius: 5 };
    }
  }
}

function xScale(drawing: Drawing, color: string) {
  const { chart, xKind } = drawing;
  if (chart.plan.kind === "bar") {
    const labels = chart.points.map((point) => cut(nameOf(point), LONGEST_TICK));
    return { type: "category", labels, grid: { display: false }, ticks: { color, autoSkip: false } } as const;
  }
  if (isTime(drawing)) {
    const [first, last] = [Math.min, Math.max].map((end) => end(...chart.points.map(({ x }) => x)));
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
  return { type: "linear", ticks: { color, precision, format: { useGrouping: "min2" } } } as const;
}

function tooltip(drawing: Drawing, point: ChartPoint | undefined): string[] {
  const { plan } = drawing.chart;
  if (!point) {
    return [];
  }
  const position = isTime(drawing) ? timeText(point.x) : EXACT.format(point.x);
  const x = plan.kind === "scatter" ? position : cut(nameOf(point), LONGEST_TOOLTIP);
  const about = plan.kind === "scatter" && point.rows > 1 ? "about " : "";
  return [
    `${plan.x}: ${drawing.chart.step === null ? about : "from "}${x}`,
    ...(plan.y === null ? [] : [`${drawing.yTitle}: ${about}${EXACT.format(point.y)}`]),
    counted(point.rows, "row"),
  ];
}

export const charts: Charts = {
  draw(canvas, drawing) {
    const { plan, points } = drawing.chart;
    const { color, borderTopColor, outlineColor, fontFamily } = getComputedStyle(canvas);
    const axis = (text: string) => ({
      title: { display: true, text, color },
      grid: { color: borderTopColor },
      border: { color: borderTopColor },
    });
    Chart.defaults.font.family = fontFamily;
    return new Chart(canvas, {
      type: plan.kind,
      data: { datasets: [marks(drawing, outlineColor)] },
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
            ticks: { color, precision: plan.y === null ? 0 : undefined },
          },
        },
        plugins: {
          tooltip: {
            displayColors: false,
            callbacks: { title: () => "", label: ({ dataIndex }) => tooltip(drawing, points[dataIndex]) },
          },
        },
      },
    });
  },
};
