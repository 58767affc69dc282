import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";

export const PAGE_SIZES = [10, 25, 100] as const;
const MOST_ROWS = 500;
const ROW_HEIGHT = 25;
const FOOTER_LINE = 31;
const SCROLL_BAR = 15;

/** The element whose height a screen's main grid fills. Null in a notebook, which has no end. */
export const RoomContext = createContext<HTMLElement | null>(null);

export interface Paging {
  readonly offset: number;
  readonly limit: number;
  /** The size of a page until the user chooses one. */
  readonly fitting: number;
  /** For the table's head, beneath which the rows begin. */
  readonly head: (element: Element | null) => void;
  /** For the element that scrolls the table. */
  readonly style: { readonly maxHeight?: string };
  readonly turnTo: (offset: number) => void;
  readonly resize: (limit: number) => void;
}

/** Which rows a grid shows. With `fill`, a page is as many as there is room for. */
export function usePaging(fill = false): Paging {
  const room = useContext(RoomContext);
  const [head, setHead] = useState<Element | null>(null);
  const [space, setSpace] = useState<{ rows: number; height: number }>();
  const [chosen, setChosen] = useState<number>();
  const [wanted, setWanted] = useState(0);

  useLayoutEffect(() => {
    if (!fill || !room || !head) {
      return;
    }
    const grid = head.closest(".bf-Grid") ?? head;
    let footer = { width: 0, height: 0 };
    const measure = () => {
      // A narrow footer wraps. Its text depends on the page's size, so at one width it may only grow.
      const now = grid.querySelector<HTMLElement>(".bf-Footer")?.offsetHeight ?? 0;
      const least = footer.width === grid.clientWidth ? footer.height : FOOTER_LINE;
      footer = { width: grid.clientWidth, height: Math.max(least, now) };
      const { bottom, height } = head.getBoundingClientRect();
      if (height > 0) {
        const above = bottom - room.getBoundingClientRect().top + room.scrollTop;
        const fit = Math.floor((room.clientHeight - above - SCROLL_BAR - footer.height) / ROW_HEIGHT);
        const rows = Math.min(MOST_ROWS, Math.max(PAGE_SIZES[0], fit));
        setSpace((before) => (before?.rows === rows && before.height === height ? before : { rows, height }));
      }
    };
    measure();
    // Changing sizes from within an observer's call would have it report an error.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    [room, head, grid, head.closest(".bf-View") ?? head].forEach((element) => observer.observe(element));
    return () => observer.disconnect();
  }, [fill, room, head]);

  const fitting = space?.rows ?? PAGE_SIZES[0];
  const limit = chosen ?? fitting;
  return {
    offset: wanted - (wanted % limit),
    limit,
    fitting,
    head: setHead,
    style:
      space && limit > fitting
        ? { maxHeight: `${space.height + fitting * ROW_HEIGHT}px` }
        : space
          ? { maxHeight: "none" }
          : {},
    turnTo: setWanted,
    resize: (size) => setChosen(size === fitting ? undefined : size),
  };
}
