import { useMemo, useRef } from "preact/hooks";

import { IconButton } from "../controls/IconButton";
import { Drawing, type DrawingProps } from "./Drawing";
import type { Layout } from "./layout";
import type { Camera } from "./useCamera";

const ZOOM = 1.25;
/** A press that moves less than this is a click. */
const DRAG_PIXELS = 4;

interface Props extends DrawingProps {
  readonly camera: Camera;
  readonly onSelect: (name?: string) => void;
  readonly onOpen: (name: string) => void;
}

function nodeAt({ target }: Event): string | undefined {
  return (target as Element).closest<HTMLElement>("[data-node]")?.dataset.node;
}

/** Left and right follow the edges. Up and down stay in the column. */
function neighbour({ boxes, edges }: Layout, name: string, key: string): string | undefined {
  const { x, y } = boxes.get(name) ?? { x: 0, y: 0 };
  const column = [...boxes].filter(([, box]) => box.x === x);
  const candidates = {
    ArrowLeft: edges.filter(({ to }) => to === name).map(({ from }) => from),
    ArrowRight: edges.filter(({ from }) => from === name).map(({ to }) => to),
    ArrowUp: column.filter(([, box]) => box.y < y).map(([other]) => other),
    ArrowDown: column.filter(([, box]) => box.y > y).map(([other]) => other),
  }[key];
  const distance = (other: string) => Math.abs((boxes.get(other)?.y ?? 0) - y);
  return candidates?.sort((one, other) => distance(one) - distance(other))[0];
}

/** Pans, zooms and selects, by pointer and by keyboard. */
export function Canvas({ camera, onSelect, onOpen, nodes, layout, outcomes, selected, lit, columns }: Props) {
  const drag = useRef({ x: 0, y: 0, pressed: false, moved: false });
  // Panning must move one element, and not draw hundreds again.
  const drawing = useMemo(
    () => <Drawing {...{ nodes, layout, outcomes, selected, lit, columns }} />,
    [nodes, layout, outcomes, selected, lit, columns],
  );

  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLElement }) => {
    const from = nodeAt(event);
    const next = from && neighbour(layout, from, event.key);
    const act = {
      "+": () => camera.zoom(ZOOM),
      "-": () => camera.zoom(1 / ZOOM),
      "0": camera.fit,
      Escape: () => onSelect(),
    }[event.key];
    if (event.ctrlKey || event.metaKey || !(act ?? event.key.startsWith("Arrow"))) {
      return;
    }
    event.preventDefault();
    act?.();
    if (next) {
      onSelect(next);
      event.currentTarget
        .querySelector<HTMLElement>(`[data-node="${CSS.escape(next)}"]`)
        ?.focus({ preventScroll: true });
    }
  };

  return (
    <div class="bf-Graph-stage">
      <div
        ref={camera.ref}
        class="bf-Graph-canvas"
        role="group"
        aria-label="Datasets and transformations. The arrow keys move between them."
        tabIndex={-1}
        onKeyDown={onKeyDown}
        onFocusIn={(event) => {
          const box = layout.boxes.get(nodeAt(event) ?? "");
          if (box && !drag.current.pressed) {
            camera.reveal(box);
          }
        }}
        onPointerDown={({ clientX: x, clientY: y, button }) =>
          (drag.current = { x, y, pressed: button === 0, moved: false })
        }
        onPointerMove={({ clientX: x, clientY: y, buttons, currentTarget, pointerId }) => {
          const last = drag.current;
          if (
            last.pressed &&
            buttons === 1 &&
            (last.moved || Math.hypot(x - last.x, y - last.y) > DRAG_PIXELS)
          ) {
            currentTarget.setPointerCapture(pointerId);
            camera.pan(x - last.x, y - last.y);
            drag.current = { x, y, pressed: true, moved: true };
          }
        }}
        onPointerUp={() => (drag.current.pressed = false)}
        onClick={(event) => (!drag.current.moved || event.detail === 0) && onSelect(nodeAt(event))}
        onDblClick={(event) => {
          const name = nodeAt(event);
          if (name) {
            onOpen(name);
          }
        }}
        onWheel={(event) => {
          const { left, top } = event.currentTarget.getBoundingClientRect();
          if (event.ctrlKey || event.metaKey) {
            event.preventDefault();
            camera.zoom(Math.exp(-event.deltaY / 400), { x: event.clientX - left, y: event.clientY - top });
          } else if (event.currentTarget.contains(document.activeElement)) {
            // Until the graph is clicked, the wheel scrolls the notebook past it.
            event.preventDefault();
            camera.pan(-event.deltaX, -event.deltaY);
          }
        }}
      >
        <div class="bf-Graph-world" style={{ transform: camera.transform }}>
          {drawing}
        </div>
      </div>
      <div class="bf-Graph-zoom bf-Card">
        <IconButton icon="minus" label="Zoom out" onClick={() => camera.zoom(1 / ZOOM)} />
        <IconButton icon="add" label="Zoom in" onClick={() => camera.zoom(ZOOM)} />
        <IconButton icon="fit" label="Show it all" onClick={camera.fit} />
      </div>
    </div>
  );
}
