import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { UnsavedContext, useUnsavedPart } from "../unsaved";

/** A form that shows one subject at a time. `open` asks before it drops what was typed for another. */
export function useOpened<T>(where: string, draw: (subject: T, close: () => void) => ComponentChildren) {
  const part = useUnsavedPart();
  const [{ subject, turn }, setState] = useState<{ subject?: T; turn: number }>({ turn: 0 });
  const show = (next?: T) => setState((before) => ({ subject: next, turn: before.turn + 1 }));
  return {
    isOpen: subject !== undefined,
    open: (next?: T) => part.guard(where, () => show(next)),
    form: subject !== undefined && (
      <UnsavedContext.Provider key={turn} value={part}>
        {draw(subject, () => show())}
      </UnsavedContext.Provider>
    ),
  };
}
