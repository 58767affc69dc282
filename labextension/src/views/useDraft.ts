import { useLayoutEffect, useState } from "preact/hooks";

const drafts = new Map<string, unknown>();
/** Two screens can show one draft, and neither may act on an earlier state of it. */
const changes = new EventTarget();

/** Unsaved work. It outlives its view for as long as the page does, so running a cell again loses none. */
export function useDraft<T>(...name: readonly (string | number)[]): [T | undefined, (draft?: T) => void] {
  const key = JSON.stringify(name);
  const [, setState] = useState({});
  useLayoutEffect(() => {
    const redraw = () => setState({});
    changes.addEventListener(key, redraw);
    return () => changes.removeEventListener(key, redraw);
  }, [key]);
  return [
    drafts.get(key) as T | undefined,
    (draft) => {
      if (draft === undefined) {
        drafts.delete(key);
      } else {
        drafts.set(key, draft);
      }
      changes.dispatchEvent(new Event(key));
    },
  ];
}
