/** CodeMirror, behind the interface that the views know. Hosts load it only when code is to be shown. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { MergeView, unifiedMergeView } from "@codemirror/merge";
import { EditorState, Transaction, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

import type { Editors } from "../views/code/editors";
import { completion } from "./completion";
import { conflictLines } from "./conflictLines";
import { languageSupport } from "./languages";

function basics(language: string | null, label: string): Extension {
  return [
    lineNumbers(),
    languageSupport(language),
    syntaxHighlighting(classHighlighter),
    EditorView.contentAttributes.of({ "aria-label": label }),
  ];
}

const READ_ONLY = [EditorState.readOnly.of(true), EditorView.editable.of(false)];

function editing(onEdit: (text: string) => void): Extension {
  return [
    history(),
    indentUnit.of("    "),
    // Notebook users press Shift+Enter from habit, and do not mean a new line. Tab is left to move the focus.
    keymap.of([{ key: "Shift-Enter", run: () => true }, ...defaultKeymap, ...historyKeymap]),
    EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((each) => each.docChanged && !each.annotation(Transaction.remote))) {
        onEdit(state.doc.toString());
      }
    }),
  ];
}

function copyButton(): HTMLElement {
  const button = document.createElement("button");
  button.title = button.ariaLabel = "Copy these lines into my version";
  button.textContent = "→";
  // The merge view listens for the mouse alone. A click that counts no presses came from the keyboard.
  button.addEventListener("click", ({ detail }) => {
    if (detail === 0) {
      button.dispatchEvent(new MouseEvent("mousedown", { bubbles: true, cancelable: true }));
    }
  });
  return button;
}

function setText(view: EditorView, text: string): void {
  const { doc } = view.state;
  if (doc.toString() !== text) {
    view.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      annotations: Transaction.remote.of(true),
    });
  }
}

export const editors: Editors = {
  edit(parent, code) {
    const view = new EditorView({
      parent,
      doc: code.text,
      extensions: [
        basics(code.language, code.label),
        EditorView.lineWrapping,
        placeholder(code.placeholder),
        code.complete ? completion(code.complete) : [],
        editing(code.onEdit),
      ],
    });
    return { setText: (text) => setText(view, text), destroy: () => view.destroy() };
  },

  showChange(parent, { before, after, language, label }) {
    const differences =
      before !== null && after !== null
        ? unifiedMergeView({ original: before, mergeControls: false, collapseUnchanged: { minSize: 6 } })
        : [];
    return new EditorView({
      parent,
      doc: after ?? before ?? "",
      extensions: [basics(language, label), EditorView.lineWrapping, READ_ONLY, differences],
    });
  },

  merge(parent, { theirs, mine, language, marks, onEdit }) {
    // Lines do not wrap here. Keeping wrapped panes level can make their height flicker without end.
    const view = new MergeView({
      parent,
      a: {
        doc: theirs.text,
        extensions: [
          basics(language, theirs.label),
          placeholder(theirs.placeholder),
          marks ? conflictLines(theirs.text, marks.theirs) : [],
          READ_ONLY,
        ],
      },
      b: {
        doc: mine.text,
        extensions: [
          basics(language, mine.label),
          placeholder(mine.placeholder),
          marks ? conflictLines(marks.original, marks.mine) : [],
          onEdit ? editing(onEdit) : READ_ONLY,
        ],
      },
      revertControls: onEdit && "a-to-b",
      renderRevertControl: copyButton,
    });
    return {
      setMine: (text) => setText(view.b, text),
      destroy: () => view.destroy(),
    };
  },
};
