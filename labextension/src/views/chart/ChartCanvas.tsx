import type { RefObject } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Loading, ProblemNotice } from "../Notice";
import { useLoaded } from "../useLoaded";
import { ChartsContext, seriesOf, type Drawing } from "./charts";

export function ChartCanvas(drawing: Drawing) {
  const { chart, xKind, yTitle, sides } = drawing;
  const { loaded: charts, problem, retry } = useLoaded(useContext(ChartsContext));
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme(canvas, charts !== undefined);
  useLayoutEffect(() => {
    const drawn = canvas.current && charts?.draw(canvas.current, { chart, xKind, yTitle, sides });
    return () => drawn?.destroy();
  }, [charts, chart, xKind, yTitle, sides, theme]);

  if (!charts) {
    return problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />;
  }
  const { kind, x } = chart.plan;
  return (
    <canvas ref={canvas} role="img" aria-label={`A ${kind} chart of ${yTitle} by ${x}`}>
      {kind !== "scatter" && (
        <ul>
          {seriesOf(drawing).flatMap(({ points, name }) =>
            points.map(({ label, y }) => (
              <li>
                {label ?? "(null)"}
                {name && ` (${name})`}: {y}
              </li>
            )),
          )}
        </ul>
      )}
    </canvas>
  );
}

/** Grows when the canvas's colour changes. Hosts note their theme on the body, and may detach what is out of sight. */
function useTheme(canvas: RefObject<HTMLCanvasElement | null>, shown: boolean): number {
  const [theme, setTheme] = useState(0);
  useLayoutEffect(() => {
    const element = canvas.current;
    if (!element) {
      return;
    }
    let last = getComputedStyle(element).color;
    const look = () => {
      const { color } = getComputedStyle(element);
      if (color && color !== last) {
        last = color;
        setTheme((count) => count + 1);
      }
    };
    const [themes, sights] = [new MutationObserver(look), new IntersectionObserver(look)];
    themes.observe(document.body, { attributes: true });
    sights.observe(element);
    return () => [themes, sights].forEach((observer) => observer.disconnect());
  }, [canvas, shown]);
  return theme;
}
