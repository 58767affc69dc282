import type { BranchRef } from "../../api/types";
import { useNavigation } from "../navigation";
import { useAbort } from "../query/useAbort";
import { draftName, type Draft } from "../sharedCode/subject";
import { useAction, type Action } from "../useAction";
import { useClient } from "../useCall";
import { offerDraft } from "../useDraft";

/** Drafts a test of a step, and opens it unsaved. */
export function useMakeTest(on: BranchRef, step: string): [Action, () => void] {
  const client = useClient();
  const action = useAction();
  const calls = useAbort();
  const { open } = useNavigation();
  const make = async () => {
    const { name, code, notes } = await client.call("test.draft", { on, step }, calls.next());
    const at = { on, kind: "test", name } as const;
    offerDraft(draftName(at), { base: "", code, options: { on: step }, notes } satisfies Draft);
    open({ view: "shared", at });
  };
  return [action, () => action.perform(make)];
}
