import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** Scrolls a form or a question into view when it opens, and again when a refusal makes it longer. */
export function useInView(element: RefObject<HTMLElement | null>, refusal: unknown): void {
  useLayoutEffect(() => {
    element.current?.scrollIntoView({ block: "nearest" });
    // It may be taller than the window.
    element.current?.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
  }, [element, refusal]);
}
