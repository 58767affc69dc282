import { useLayoutEffect, useRef } from "preact/hooks";

import { Loading, ProblemNotice } from "../Notice";
import { useLatest } from "../useLatest";
import { useEditors, type Editable, type Editors } from "./editors";

export function CodeEditor(props: Editable) {
  const { editors, problem, retry } = useEditors();
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<ReturnType<Editors["edit"]> | undefined>(undefined);
  const latest = useLatest(props);

  useLayoutEffect(() => {
    if (parent.current) {
      view.current = editors?.edit(parent.current, {
        ...latest.current,
        onEdit: (text) => latest.current.onEdit(text),
      });
    }
    return () => view.current?.destroy();
  }, [editors, latest, props.language]);
  useLayoutEffect(() => view.current?.setText(props.text), [props.text]);

  return (
    <>
      {problem ? <ProblemNotice problem={problem} onRetry={retry} /> : !editors && <Loading />}
      <div ref={parent} class="bf-Code bf-Editor" hidden={!editors} />
    </>
  );
}
