import { useState } from "preact/hooks";

import type { Saved } from "../../api/types";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";
import { useLatest } from "../useLatest";
import { useRefresh } from "../useRefresh";
import { KINDS } from "./kinds";
import { baseOf, draftName, editOf, openShared, type Draft, type Shared } from "./subject";

/** Editing and saving one piece of shared code, always on the branch that it was opened on. */
export function useSharedCode(first: Shared) {
  const client = useClient();
  const action = useAction();
  const [shared, setShared] = useState(first);
  const { on, kind, name } = shared;
  const [draft, setDraft] = useDraft<Draft>(...draftName(shared));
  const latest = useLatest(draft);
  const [receipt, setReceipt] = useState<Saved & { verb: string }>();
  const refresher = useRefresh({ load: () => openShared(client, shared), onLoad: setShared });

  const settle = async (verb: string, done: Saved) => {
    const stored = await openShared(client, shared);
    refresher.overtake();
    setShared(stored);
    setReceipt({ ...done, verb });
    const typedMeanwhile = latest.current && latest.current !== draft;
    setDraft(typedMeanwhile ? { ...latest.current, base: baseOf(stored) } : undefined);
  };

  return {
    shared,
    refresher,
    action,
    draft,
    receipt,
    /** Whether someone has saved or deleted it since the draft was begun. */
    overtaken: draft !== undefined && !action.busy && draft.base !== baseOf(shared),
    change: (change: Pick<Draft, "code" | "options">) => {
      setReceipt(undefined);
      setDraft({ base: baseOf(shared), ...draft, ...change });
    },
    discard: () => {
      action.dismiss();
      setDraft();
    },
    save: () =>
      action.perform(async () => {
        // What was not touched is sent as it is now, which the screen may not know yet.
        const edit = editOf(await openShared(client, shared), draft);
        await settle("Saved", await KINDS[kind].save(client, { on, name, overwrite: true }, edit));
      }),
    remove: async () => {
      action.dismiss();
      await settle("Deleted", await client.call(`${kind}.delete`, { on, name }));
    },
  };
}
