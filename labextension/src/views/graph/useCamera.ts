import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { NODE, type Box, type Layout } from "./layout";

const MARGIN = 24;
const SCALES = { least: 0.02, readable: 0.75, most: 2 };

interface Position extends Box {
  readonly scale: number;
}

export interface Camera {
  readonly ref: { current: HTMLDivElement | null };
  readonly transform: string;
  readonly pan: (right: number, down: number) => void;
  /** About a point of the canvas, by default its middle. */
  readonly zoom: (factor: number, about?: Box) => void;
  readonly fit: () => void;
  /** Brings a node into view at a size that can be read, unless it is so already. */
  readonly reveal: (box: Box) => void;
  /** Goes back to following the size of the canvas and of the graph. */
  readonly release: () => void;
}

/** Along one axis: centres what fits, and otherwise `point`, as far as that leaves no space empty. */
function offset(room: number, length: number, point: number): number {
  return length + 2 * MARGIN <= room
    ? (room - length) / 2
    : Math.min(MARGIN, Math.max(room - length - MARGIN, room / 2 - point));
}

/** Which part of a graph is in view. Until the user moves it, it shows as much as stays readable, around `home`. */
export function useCamera(layout: Layout, home: Box = { x: 0, y: 0 }): Camera {
  const ref = useRef<HTMLDivElement | null>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [moved, setMoved] = useState<Position>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry?.contentRect.width && setSize(entry.contentRect));
    if (ref.current) {
      observer.observe(ref.current);
    }
    return () => observer.disconnect();
  }, []);

  const fitted = (least: number): Position => {
    const room = Math.min(
      (size.width - 2 * MARGIN) / layout.width,
      (size.height - 2 * MARGIN) / layout.height,
    );
    const scale = Math.max(least, Math.min(1, room));
    return {
      scale,
      x: offset(size.width, layout.width * scale, (home.x + NODE.width / 2) * scale),
      y: offset(size.height, layout.height * scale, (home.y + NODE.height / 2) * scale),
    };
  };
  const now = moved ?? fitted(SCALES.readable);
  const move = (change: (from: Position) => Position) => setMoved((from) => change(from ?? now));

  return {
    ref,
    transform: `translate(${Math.round(now.x)}px, ${Math.round(now.y)}px) scale(${now.scale})`,
    pan: (right, down) => move((from) => ({ ...from, x: from.x + right, y: from.y + down })),
    zoom: (factor, about = { x: size.width / 2, y: size.height / 2 }) =>
      move(({ x, y, scale: before }) => {
        const scale = Math.max(SCALES.least, Math.min(SCALES.most, before * factor));
        return {
          scale,
          x: about.x - ((about.x - x) * scale) / before,
          y: about.y - ((about.y - y) * scale) / before,
        };
      }),
    fit: () => setMoved(fitted(SCALES.least)),
    reveal: (box) =>
      move((from) => {
        const [left, top] = [from.x + box.x * from.scale, from.y + box.y * from.scale];
        const inside =
          left >= 0 &&
          top >= 0 &&
          left + NODE.width * from.scale <= size.width &&
          top + NODE.height * from.scale <= size.height;
        if (inside && from.scale >= SCALES.readable) {
          return from;
        }
        const scale = from.scale < SCALES.readable ? 1 : from.scale;
        return {
          scale,
          x: size.width / 2 - (box.x + NODE.width / 2) * scale,
          y: size.height / 2 - (box.y + NODE.height / 2) * scale,
        };
      }),
    release: () => setMoved(undefined),
  };
}
