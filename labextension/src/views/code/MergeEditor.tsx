import { useLayoutEffect, useRef } from "preact/hooks";

import { Loading, ProblemNotice } from "../Notice";
import { useLatest } from "../useLatest";
import { useEditors, type ConflictMarks, type MergePanes, type Pane } from "./editors";

interface Props {
  readonly theirs: Pane;
  readonly mine: Pane;
  readonly language: string | null;
  readonly marks?: ConflictMarks;
  /** Left out where my text is read-only. */
  readonly onEdit?: (text: string) => void;
}

/** Their text on the left and mine on the right, with the lines in conflict marked and level. */
export function MergeEditor(props: Props) {
  const { theirs, mine, language, marks, onEdit } = props;
  const { editors, problem, retry } = useEditors();
  const parent = useRef<HTMLDivElement>(null);
  const panes = useRef<MergePanes | undefined>(undefined);
  const latest = useLatest(props);
  const editable = onEdit !== undefined;
  const marked = JSON.stringify(marks);

  useLayoutEffect(() => {
    if (parent.current) {
      panes.current = editors?.merge(parent.current, {
        ...latest.current,
        onEdit: editable ? (text) => latest.current.onEdit?.(text) : undefined,
      });
    }
    return () => panes.current?.destroy();
  }, [editors, latest, theirs.text, language, editable, marked]);
  useLayoutEffect(() => panes.current?.setMine(mine.text), [mine.text]);

  return (
    <>
      {problem ? <ProblemNotice problem={problem} onRetry={retry} /> : !editors && <Loading />}
      <div
        ref={parent}
        class="bf-Code bf-Merge"
        data-editable={editable}
        data-marks={marks ? "conflicts" : "differences"}
        hidden={!editors}
      />
    </>
  );
}
