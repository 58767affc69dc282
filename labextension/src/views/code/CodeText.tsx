import { useLayoutEffect, useRef } from "preact/hooks";

import { useEditors } from "./editors";

/** Code to read. It is plain until the editor has loaded. */
export function CodeText({ text, language, label }: { text: string; language: string; label: string }) {
  const { editors } = useEditors();
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view =
      parent.current && editors?.showChange(parent.current, { before: null, after: text, language, label });
    return () => view?.destroy();
  }, [editors, text, language, label]);
  return (
    <>
      {!editors && <pre class="bf-Log">{text}</pre>}
      <div ref={parent} class="bf-Code" hidden={!editors} />
    </>
  );
}
