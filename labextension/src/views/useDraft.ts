import { useContext, useLayoutEffect, useState } from "preact/hooks";

import { UnsavedContext } from "./unsaved";

const drafts = new Map<string, unknown>();
/** Two screens can show one draft, and neither may act on an earlier state of it. */
const changes = new EventTarget();

function store(key: string, draft?: unknown): void {
  drafts.set(key, draft);
  changes.dispatchEvent(new Event(key));
  if (draft === undefined) {
    sessionStorage.removeItem(key);
  } else {
    sessionStorage.setItem(key, JSON.stringify(draft));
  }
}

type Name = readonly (string | number)[];

function keyOf(name: Name): string {
  return `branchflow:draft:${JSON.stringify(name)}`;
}

function read(key: string): unknown {
  if (!drafts.has(key)) {
    drafts.set(key, JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined);
  }
  return drafts.get(key);
}

/** Begins a draft for a screen that is about to open, unless it has one already. */
export function offerDraft(name: Name, draft: unknown): void {
  store(keyOf(name), read(keyOf(name)) ?? draft);
}

/** Gives a draft another name, unless one has that already. */
export function moveDraft(from: Name, to: Name): void {
  const draft = drafts.get(keyOf(from));
  if (draft !== undefined && drafts.get(keyOf(to)) === undefined) {
    store(keyOf(to), draft);
    store(keyOf(from));
  }
}

/**
 * Unsaved work. It lasts as long as the browser's tab, so neither running a cell again nor reloading loses any.
 * The third member drops the draft once it has been sent, unless more was typed meanwhile.
 */
export function useDraft<T>(...name: Name): [T | undefined, (draft?: T) => void, () => void] {
  const key = keyOf(name);
  const [, setState] = useState({});
  useLayoutEffect(() => {
    const redraw = () => setState({});
    changes.addEventListener(key, redraw);
    return () => changes.removeEventListener(key, redraw);
  }, [key]);
  const part = useContext(UnsavedContext);
  useLayoutEffect(() => {
    // It is never let go of, since a draft is still its screen's while its form is folded away.
    part.hold({ isUnsaved: () => drafts.get(key) !== undefined, discard: () => store(key) }, key);
  }, [part, key]);
  const shown = read(key) as T | undefined;
  const sent = () => {
    if (drafts.get(key) === shown) {
      store(key);
    }
  };
  return [shown, (draft) => store(key, draft), sent];
}
