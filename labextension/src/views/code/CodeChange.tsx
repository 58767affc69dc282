import { useLayoutEffect, useRef } from "preact/hooks";

import type { Change } from "../../api/types";
import { ProblemNotice } from "../Notice";
import { useEditors } from "./editors";

/** A definition's code with its changes marked. Until the editor has loaded, it is a plain diff. */
export function CodeChange({ change }: { change: Change }) {
  const { name, action, before, after, language, diff } = change;
  const { editors, problem, retry } = useEditors();
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view =
      parent.current &&
      editors?.showChange(parent.current, { before, after, language, label: `Code of ${name}` });
    return () => view?.destroy();
  }, [editors, name, before, after, language]);

  return (
    <>
      {problem && <ProblemNotice problem={problem} onRetry={retry} />}
      {!editors && <pre class="bf-Log">{diff}</pre>}
      <div ref={parent} class="bf-Code" data-action={action} hidden={!editors} />
    </>
  );
}
