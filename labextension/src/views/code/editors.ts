import { createContext } from "preact";
import { useContext } from "preact/hooks";

import type { Completions, Problem } from "../../api/types";
import { useLoaded } from "../useLoaded";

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

/** What can stand between two parts of a text. */
export type Complete = (before: string, after: string) => Promise<Completions>;

export interface Editable extends Pane {
  readonly language: string;
  readonly onEdit: (text: string) => void;
  readonly complete?: Complete;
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
  edit(parent: HTMLElement, code: Editable): { setText(text: string): void; destroy(): void };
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
  const { loaded, ...rest } = useLoaded(useContext(EditorsContext));
  return { editors: loaded, ...rest };
}
