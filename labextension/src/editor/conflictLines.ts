import { presentableDiff } from "@codemirror/merge";
import { ChangeSet, type Extension, Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

const MARK = Decoration.line({ class: "bf-ConflictLine" });

/** Marks some lines of `original`, wherever editing has moved them. */
export function conflictLines(original: string, numbers: readonly number[]): Extension {
  const before = Text.of(original.split("\n"));
  return EditorView.decorations.compute(["doc"], ({ doc }) => {
    const edits = presentableDiff(original, doc.toString(), { scanLimit: 500 }).map(
      ({ fromA, toA, fromB, toB }) => ({
        from: fromA,
        to: toA,
        insert: doc.slice(fromB, toB),
      }),
    );
    const moved = ChangeSet.of(edits, before.length);
    const starts = numbers.map((number) => doc.lineAt(moved.mapPos(before.line(number).from, 1)).from);
    return Decoration.set(
      [...new Set(starts)].map((start) => MARK.range(start)),
      true,
    );
  });
}
