import {
  acceptCompletion,
  autocompletion,
  moveCompletionSelection,
  selectedCompletionIndex,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { keymap, type EditorView } from "@codemirror/view";

import type { Complete } from "../views/code/editors";

/** Nothing is selected until the user moves to it, so Enter still starts a line. Tab takes the first. */
export function completion(complete: Complete): Extension {
  async function source(context: CompletionContext): Promise<CompletionResult | null> {
    const { state, pos, explicit } = context;
    if (!explicit && !context.matchBefore(/[\p{L}\p{N}_$.]|(?:^|[\s.,(])"/u)) {
      return null;
    }
    const after = state.sliceDoc(pos);
    // Running the query says what is wrong, if the service cannot be asked.
    const found = await complete(state.sliceDoc(0, pos), after).catch(() => null);
    return (
      found && {
        from: pos - found.typed.length,
        to: found.typed.startsWith('"') && after.startsWith('"') ? pos + 1 : pos,
        filter: false,
        options: found.options
          .filter(({ text }) => text !== found.typed)
          .map(({ text, kind }) => ({ label: text, detail: kind })),
      }
    );
  }
  return [
    autocompletion({ override: [source], selectOnOpen: false, interactionDelay: 0, icons: false }),
    keymap.of([{ key: "Tab", run: accept }]),
  ];
}

function accept(view: EditorView): boolean {
  if (selectedCompletionIndex(view.state) === null) {
    moveCompletionSelection(true)(view);
  }
  return acceptCompletion(view);
}
