import { useState } from "preact/hooks";

const drafts = new Map<string, unknown>();

/** Unsaved work. It outlives its view for as long as the page does, so running a cell again loses none. */
export function useDraft<T>(...name: readonly (string | number)[]): [T | undefined, (draft?: T) => void] {
  const key = JSON.stringify(name);
  const [, redraw] = useState({});
  return [
    drafts.get(key) as T | undefined,
    (draft) => {
      if (draft === undefined) {
        drafts.delete(key);
      } else {
        drafts.set(key, draft);
      }
      redraw({});
    },
  ];
}
