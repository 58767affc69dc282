import { useState } from "preact/hooks";

import { TRANSFORM_OPTIONS } from "../../api/options";
import type { Language, RunInfo, Saved } from "../../api/types";
import { erasureArguments } from "../correcting/ErasureFields";
import { fittedToMode } from "../options/modes";
import { argumentsOf, type Values } from "../options/values";
import { useName } from "../renames";
import { useAction, type Action } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";
import { useLatest } from "../useLatest";
import { useRefresh, type Refresher } from "../useRefresh";
import { changed, codeOf, isOvertaken, optionsOf, rebased, type Change, type Draft } from "./draft";
import { followSubject, openSubject, type Subject } from "./subject";

export interface Authoring {
  readonly subject: Subject;
  readonly refresher: Refresher;
  readonly action: Action;
  /** The unsaved work. */
  readonly draft: Draft | undefined;
  /** These three are as they are shown: what is saved, with the draft over it. */
  readonly language: Language;
  readonly code: string;
  readonly options: Values;
  /** Whether someone has since saved a part that the draft changes. */
  readonly overtaken: boolean;
  readonly receipt: Saved | undefined;
  readonly run: RunInfo | undefined;
  readonly change: (change: Change) => void;
  readonly discard: () => void;
  /** Saves the draft if there is one, and then runs if asked to, or if it rebuilds. */
  readonly save: (run: boolean) => void;
}

/** Editing, saving and running one transformation, always on the branch that it was opened on. */
export function useAuthoring(first: Subject): Authoring {
  const client = useClient();
  const action = useAction();
  const [subject, setSubject] = useState(first);
  const { on, name, saved } = subject;
  const [draft, setDraft] = useDraft<Draft>("transformation", on.dataflow, on.branch, name);
  const latest = useLatest(draft);
  const [receipt, setReceipt] = useState<Saved>();
  const [run, setRun] = useState<RunInfo>();
  const reopen = () => (saved ? followSubject : openSubject)(client, subject);
  const refresher = useRefresh({ load: reopen, onLoad: setSubject });
  useName(on, name, "transformation");
  const options = optionsOf(subject, draft);

  const textOf = async (now: Subject, work: Draft) => {
    if (optionsOf(now, work).language !== "steps") {
      return codeOf(now, work);
    }
    if (work.steps) {
      return (await client.call("steps.preview", { on, steps: work.steps, upto: 1 })).code;
    }
    return now.saved?.language === "steps" ? now.saved.code : "";
  };
  const store = async (work: Draft) => {
    const before = saved?.options ?? {};
    const given = argumentsOf(TRANSFORM_OPTIONS, fittedToMode(work.options ?? {}, before), before);
    // A text that was not touched is sent as it is now, which the screen may not know yet.
    const now = await reopen();
    const edit = { ...given, language: optionsOf(now, work).language, code: await textOf(now, work) };
    const rebuild = work.rebuild && { rebuild: true, ...erasureArguments(work.rebuild) };
    // The screen follows the saved code and warns of a change, so earlier text here is meant.
    setReceipt(
      await client.call("transformation.save", { on, name: now.name, edit, overwrite: true, ...rebuild }),
    );
    const stored = await openSubject(client, now);
    refresher.overtake();
    setSubject(stored);
    setDraft(latest.current && latest.current !== work ? rebased(stored, latest.current) : undefined);
    return stored;
  };

  return {
    subject,
    refresher,
    action,
    receipt,
    run,
    draft,
    language: options.language,
    code: codeOf(subject, draft),
    options,
    overtaken: draft !== undefined && !action.busy && isOvertaken(subject, draft),
    change(change) {
      setReceipt(undefined);
      setDraft(changed(subject, draft, change));
    },
    discard() {
      action.dismiss();
      setDraft();
    },
    save: (thenRun) =>
      action.perform(async () => {
        setRun(undefined);
        const stored = draft ? await store(draft) : subject;
        if (thenRun || (draft?.rebuild && !stored.saved?.blocked)) {
          setRun(await client.call("run.start", { on, targets: [stored.name] }));
        }
      }),
  };
}
