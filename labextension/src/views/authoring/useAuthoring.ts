import { useState } from "preact/hooks";

import type { RunInfo, Saved, TransformationEdit } from "../../api/types";
import { useAction, type Action } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";
import { useLatest } from "../useLatest";
import { useRefresh, type Refresher } from "../useRefresh";
import { openSubject, type Subject } from "./subject";

export interface Authoring<T> {
  readonly subject: Subject;
  readonly refresher: Refresher;
  readonly action: Action;
  /** The unsaved work. */
  readonly draft: T | undefined;
  /** Whether someone has saved other code since the draft began. */
  readonly overtaken: boolean;
  readonly receipt: Saved | undefined;
  readonly run: RunInfo | undefined;
  readonly change: (draft?: T) => void;
  /** Saves the draft if there is one, and then runs if asked to. */
  readonly save: (run: boolean) => void;
}

/** Editing, saving and running one transformation, always on the branch that it was opened on. */
export function useAuthoring<T>(
  first: Subject,
  editOf: (draft: T) => Promise<TransformationEdit>,
): Authoring<T> {
  const client = useClient();
  const action = useAction();
  const [subject, setSubject] = useState(first);
  const { on, name, language, saved } = subject;
  const [draft, setDraft] = useDraft<{ value: T; base?: string }>(language, on.dataflow, on.branch, name);
  const latest = useLatest(draft);
  const [receipt, setReceipt] = useState<Saved>();
  const [run, setRun] = useState<RunInfo>();
  const refresher = useRefresh({
    dataflow: on.dataflow,
    follow: true,
    load: () => openSubject(client, subject),
    onLoad: setSubject,
  });

  const store = async (value: T) => {
    // The screen follows the saved code and warns of a change, so earlier text here is meant.
    setReceipt(
      await client.call("transformation.save", { on, name, edit: await editOf(value), overwrite: true }),
    );
    const stored = await openSubject(client, subject);
    refresher.overtake();
    setSubject(stored);
    const typedSince = latest.current && latest.current.value !== value ? latest.current : undefined;
    setDraft(typedSince && { ...typedSince, base: stored.saved?.code });
  };

  return {
    subject,
    refresher,
    action,
    receipt,
    run,
    draft: draft?.value,
    overtaken: draft !== undefined && !action.busy && draft.base !== saved?.code,
    change(value) {
      setReceipt(undefined);
      setDraft(value === undefined ? undefined : { value, base: draft ? draft.base : saved?.code });
    },
    save: (thenRun) =>
      action.perform(async () => {
        setRun(undefined);
        if (draft) {
          await store(draft.value);
        }
        if (thenRun) {
          setRun(await client.call("run.start", { on, targets: [name] }));
        }
      }),
  };
}
