/** An axis of milliseconds since 1970, in UTC as the grid shows times. */

const DAY = 86_400_000;
const MOST_TICKS = 8;
const STEPS = [
  ...[1, 5, 20, 100, 500],
  ...[1, 5, 15, 30, 60, 300, 900, 1800].map((seconds) => seconds * 1000),
  ...[1, 3, 6, 12, 24, 48, 168, 336].map((hours) => hours * 3_600_000),
];

/** Round moments in a range. */
export function timeTicks(low: number, high: number, wholeDays: boolean): number[] {
  const least = Math.max((high - low) / MOST_TICKS, wholeDays ? DAY : 1);
  const step = STEPS.find((each) => each >= least);
  const moment = step ? (index: number) => (Math.floor(low / step) + index) * step : monthsFrom(low, least);
  return Array.from({ length: MOST_TICKS + 3 }, (_, index) => moment(index)).filter(
    (each) => each >= low && each <= high,
  );
}

function monthsFrom(low: number, least: number): (index: number) => number {
  const months = least / (30.4 * DAY);
  const step = [1, 2, 3, 6, 12, 24, 60].find((each) => each >= months) ?? 120 * Math.ceil(months / 120);
  const start = new Date(low);
  const first = Math.floor((start.getUTCFullYear() * 12 + start.getUTCMonth()) / step);
  return (index) => new Date(0).setUTCFullYear(0, (first + index) * step, 1);
}

/** Without the parts at its end that are zero. */
export function timeText(moment: number): string {
  const date = new Date(moment);
  return Number.isNaN(date.getTime())
    ? ""
    : date
        .toISOString()
        .replace(/(T00:00:00\.000|:00\.000|\.000)?Z$/, "")
        .replace("T", " ");
}
