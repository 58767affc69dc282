import { useState } from "preact/hooks";

import type { DatasetInfo } from "../../api/types";
import { CodeText } from "../code/CodeText";
import { Button } from "../controls/Button";
import { Picker } from "../controls/Picker";
import { Notice, ProblemNotice } from "../Notice";
import { serverUrl } from "../serverUrl";
import { useCall } from "../useCall";

/** Where `branchflow catalog` answers, for a page that no Jupyter server gave. */
const ALONE = "http://127.0.0.1:8181/";

/** The lines with which other tools read this dataset. */
export function Elsewhere({ dataset }: { dataset: DatasetInfo }) {
  const server = serverUrl();
  const uri = new URL("branchflow/iceberg", server ?? ALONE).href;
  const { result, problem } = useCall("catalog.snippets", { on: dataset.on, name: dataset.name, uri });
  const [tool, setTool] = useState("pyiceberg");
  const [copied, setCopied] = useState<{ code: string; done: boolean }>();
  const snippet = result?.find((each) => each.tool === tool);
  if (!result || !snippet) {
    return problem ? <ProblemNotice problem={problem} /> : null;
  }
  const { code } = snippet;
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(code);
      setCopied({ code, done: true });
    } catch {
      setCopied({ code, done: false });
    }
  };
  return (
    <>
      {!dataset.rows && <Notice tone="warning">Other tools see it only once it has been run here.</Notice>}
      <div class="bf-Caption bf-Line bf-Elsewhere-choice">
        <Picker label="Tool" value={tool} options={result.map((each) => each.tool)} onChange={setTool} />
        <Button onClick={() => void copy()}>Copy</Button>
        <span aria-live="polite">
          {copied?.code === code && (copied.done ? "Copied." : "Select the lines, and copy them by hand.")}
        </span>
      </div>
      <CodeText text={code} language={snippet.language} label={`Lines for ${tool}`} />
      <p class="bf-Caption">
        The token is {server ? "this Jupyter server's, or your own from JupyterHub" : "the catalog's"}. The
        tool reads the project's files itself, so it must be able to open them.
      </p>
    </>
  );
}
