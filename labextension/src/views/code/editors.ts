import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";

import { problemOf } from "../../api/client";
import type { Problem } from "../../api/types";

export interface Pane {
  readonly text: string;
  readonly label: string;
  /** What stands in place of an empty text. */
  readonly placeholder: string;
}

/** Which lines of two texts are in conflict, counted from 1. `mine` are lines of `original`, and follow its edits. */
export interface ConflictMarks {
  readonly theirs: readonly number[];
  readonly mine: readonly number[];
  readonly original: string;
}

export interface MergePanes {
  setMine(text: string): void;
  destroy(): void;
}

/** What `src/editor` exports. It is several times the size of all the views, so they never import it. */
export interface Editors {
  showChange(
    parent: HTMLElement,
    change: { before: string | null; after: string | null; language: string | null; label: string },
  ): { destroy(): void };
  edit(
    parent: HTMLElement,
    code: Pane & { language: string; onEdit: (text: string) => void },
  ): { setText(text: string): void; destroy(): void };
  /** Without `onEdit`, both panes are read-only. Without `marks`, every difference is marked. */
  merge(
    parent: HTMLElement,
    sides: {
      theirs: Pane;
      mine: Pane;
      language: string | null;
      marks?: ConflictMarks;
      onEdit?: (text: string) => void;
    },
  ): MergePanes;
}

export type LoadEditors = () => Promise<Editors>;

export const EditorsContext = createContext<LoadEditors>(() =>
  Promise.reject(new Error("A view that shows code needs an EditorsContext around it.")),
);

export function useEditors(): { editors?: Editors; problem?: Problem; retry: () => void } {
  const load = useContext(EditorsContext);
  const [outcome, setOutcome] = useState<{ editors?: Editors; problem?: Problem } | null>(null);
  useEffect(() => {
    if (!outcome) {
      load().then(
        (editors) => setOutcome({ editors }),
        (error: unknown) => setOutcome({ problem: problemOf(error) }),
      );
    }
  }, [load, outcome]);
  return { ...outcome, retry: () => setOutcome(null) };
}
