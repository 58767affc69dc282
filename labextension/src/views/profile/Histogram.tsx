import type { Histogram as Counts } from "../../api/types";
import { number } from "../format";

export interface Series {
  readonly counts: Counts;
  /** Set where two are overlaid. */
  readonly side?: "before" | "after";
}

/** Bars on one scale. Several series share each bin, one over the other. */
export function Histogram({ bins, series }: { bins: readonly string[]; series: readonly Series[] }) {
  const tallest = Math.max(1, ...series.flatMap(({ counts }) => counts.counts));
  const words = bins.map(
    (bin, index) => `${bin}: ${series.map(({ counts }) => number(counts.counts[index] ?? 0)).join(" → ")}`,
  );
  return (
    <span class="bf-Histogram" role="img" aria-label={words.join("; ") || "No values"}>
      {words.map((title, index) => (
        <span title={title}>
          {series.map(({ counts, side }) => {
            const count = counts.counts[index] ?? 0;
            return count > 0 && <span data-side={side} style={{ height: `${(100 * count) / tallest}%` }} />;
          })}
        </span>
      ))}
    </span>
  );
}
