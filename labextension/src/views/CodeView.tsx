import { Frame } from "./authoring/Frame";
import type { Authoring } from "./authoring/useAuthoring";
import { CodeEditor } from "./code/CodeEditor";

const EXAMPLES = {
  sql: "select … from a_dataset where a_column >= $a_variable",
  python: "def transform(a_dataset):\n    return a_dataset",
};

/** The editor of one SQL or Python transformation. */
export function CodeView({ authoring }: { authoring: Authoring }) {
  const { subject, language, code, change } = authoring;
  return (
    <Frame authoring={authoring}>
      <CodeEditor
        text={code}
        language={language}
        label={`Code of ${subject.name}`}
        placeholder={language === "python" ? EXAMPLES.python : EXAMPLES.sql}
        onEdit={(typed) => change({ code: typed })}
      />
    </Frame>
  );
}
