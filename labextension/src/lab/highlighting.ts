/** Gives the body of a cell magic the highlighting of its own language. */

import { Compartment, Prec, type Extension, type Text } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin } from "@codemirror/view";
import type { IEditorLanguageRegistry } from "@jupyterlab/codemirror";

const MAGIC = /^%%(transform|run_transform|query|check|test|sql_macro|module|merge|dataset)(?:\s|$)/;
const MAGIC_LINE = Decoration.line({ class: "bf-MagicLine" });

/** The language's name in JupyterLab's registry. Python needs none, being the cell's own. */
function languageOf(doc: Text): "SQL" | "YAML" | null {
  const line = doc.line(1).text;
  const magic = MAGIC.exec(line)?.[1];
  const words =
    line
      .replace(/"[^"]*"|'[^']*'/g, "")
      .split(/\s#/)[0]
      ?.split(/\s+/) ?? [];
  // A resolution does not say what language it is in.
  const python =
    magic === "module" || words.includes("--python") || (magic === "merge" && /^def /m.test(doc.toString()));
  if (!magic || python) {
    return null;
  }
  return magic === "test" || words.includes("--steps") ? "YAML" : "SQL";
}

export function magicHighlighting(languages: IEditorLanguageRegistry): Extension {
  const compartment = new Compartment();
  const follower = ViewPlugin.define((view) => {
    let wanted: string | null = null;
    const follow = async () => {
      const name = languageOf(view.state.doc);
      if (name !== wanted) {
        wanted = name;
        // Awaiting also keeps the dispatch out of the update that led to it.
        const language = await (name ? languages.getLanguage(languages.findByName(name) ?? name) : null);
        if (name === wanted) {
          view.dispatch({ effects: compartment.reconfigure(language?.support ?? []) });
        }
      }
    };
    void follow();
    return { update: ({ docChanged }) => void (docChanged && follow()) };
  });
  return [
    Prec.highest(compartment.of([])),
    follower,
    EditorView.decorations.compute(["doc"], ({ doc }) =>
      MAGIC.test(doc.line(1).text) ? Decoration.set(MAGIC_LINE.range(0)) : Decoration.none,
    ),
  ];
}
