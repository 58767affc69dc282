import { Frame } from "./authoring/Frame";
import type { Authoring } from "./authoring/useAuthoring";
import { CodeEditor } from "./code/CodeEditor";
import type { Complete } from "./code/editors";
import { useClient } from "./useCall";

const EXAMPLES = {
  sql: "select … from a_dataset where a_column >= $a_variable",
  python: "def transform(a_dataset):\n    return a_dataset",
  connection: "select … from a_table where a_column >= $a_variable",
};

/** The editor of one SQL or Python transformation. */
export function CodeView({ authoring }: { authoring: Authoring }) {
  const { subject, language, code, options, change } = authoring;
  const client = useClient();
  const complete: Complete = (before, after) => client.call("names.sql", { on: subject.on, before, after });
  return (
    <Frame authoring={authoring}>
      <CodeEditor
        text={code}
        language={language}
        label={`Code of ${subject.name}`}
        placeholder={EXAMPLES[language === "python" ? "python" : options.connection ? "connection" : "sql"]}
        complete={language === "sql" && !options.connection ? complete : undefined}
        onEdit={(typed) => change({ code: typed })}
      />
    </Frame>
  );
}
