import type { Mode, TransformationEdit } from "../api/types";
import { Frame } from "./authoring/Frame";
import type { Subject } from "./authoring/subject";
import { useAuthoring } from "./authoring/useAuthoring";
import { CodeEditor } from "./code/CodeEditor";
import { Checkbox } from "./controls/Form";

const EXAMPLES = {
  sql: "select … from a_dataset where a_column >= $a_variable",
  python: "def transform(a_dataset):\n    return a_dataset",
};

/** The editor of one SQL or Python transformation. */
export function CodeView({ subject: first }: { subject: Subject }) {
  const authoring = useAuthoring(first, (edit: TransformationEdit) => Promise.resolve(edit));
  const { name, language, saved } = authoring.subject;
  const python = language === "python";
  const edit = authoring.draft ?? {
    code: saved?.code ?? "",
    language,
    pure: python && (saved?.pure ?? false),
  };
  const change = (part: Partial<TransformationEdit>) => authoring.change({ ...edit, ...part });
  const mode: Mode = edit.metadata?.mode ?? saved?.mode ?? "replace";

  const options = (
    <>
      {python && (
        <span title="Its rows follow from its code, variables and inputs alone, so its results can be reused.">
          <Checkbox checked={edit.pure ?? false} onChange={(pure) => change({ pure })}>
            Pure
          </Checkbox>
        </span>
      )}
      {!saved?.writer && (
        <span title="Each run adds rows, and replaces none. The choice is frozen at the first run.">
          <Checkbox
            checked={mode === "append"}
            onChange={(append) => change({ metadata: { mode: append ? "append" : "replace" } })}
          >
            Append
          </Checkbox>
        </span>
      )}
    </>
  );
  return (
    <Frame authoring={authoring} options={options}>
      <CodeEditor
        text={edit.code}
        language={language}
        label={`Code of ${name}`}
        placeholder={python ? EXAMPLES.python : EXAMPLES.sql}
        onEdit={(code) => change({ code })}
      />
    </Frame>
  );
}
