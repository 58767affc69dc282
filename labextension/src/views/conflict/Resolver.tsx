import type { ConflictInfo, Settlement } from "../../api/types";
import { Badge, BranchName } from "../Badge";
import { Fields } from "../changes/Fields";
import { MergeEditor } from "../code/MergeEditor";
import { Button } from "../controls/Button";
import { OWN_KEYS } from "../controls/Form";
import { Notice, ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useDraft } from "../useDraft";

/** The two branches of a merge, and what this user may do about their conflicts. */
export interface Parties {
  readonly dataflow: string;
  readonly mine: string;
  readonly theirs: string;
  /** Left out for someone who may not resolve, who reads `whyReadOnly` instead. */
  readonly settle?: (settlement: Settlement) => Promise<void>;
  readonly whyReadOnly: string;
}

interface Edit {
  readonly text: string;
  /** The conflict as it was when the edit began. */
  readonly basis: string;
}

/** Their version and mine side by side, and the three ways to settle between them. */
export function Resolver(props: { conflict: ConflictInfo; parties: Parties; onResolved: () => void }) {
  const { conflict, parties, onResolved } = props;
  const { kind, name, basis } = conflict;
  const { dataflow, mine, theirs, settle } = parties;
  const action = useAction();
  const [draft, setDraft] = useDraft<Edit>("conflict", dataflow, mine, theirs, kind, name);
  const editable = settle !== undefined && conflict.editable;
  const edit = editable ? draft : undefined;
  const stored = conflict.resolved_text ?? conflict.mine ?? "";
  const text = edit?.text ?? stored;
  const edited = text !== (conflict.mine ?? "");

  const choose = (choice: Settlement["choice"]) =>
    action.perform(async () => {
      await settle?.({ name, basis, choice, text: choice === "edited" ? text : null });
      if (choice !== "theirs") {
        setDraft();
      }
      onResolved();
    });

  return (
    <div class="bf-Resolver" {...OWN_KEYS}>
      {edit && edit.basis !== basis && (
        <Notice tone="warning">
          One of the branches changed this while you were editing. Your text is kept: check it against the
          other.
        </Notice>
      )}
      {(conflict.mine ?? conflict.theirs) !== null && (
        <div>
          <div class="bf-Resolver-heads">
            <span class="bf-Line">
              What differs on <BranchName name={theirs} />
            </span>
            <span class="bf-Line">
              {settle ? "My version, on" : "The version on"} <BranchName name={mine} />
              {edit ? <Badge tone="info">not saved</Badge> : !editable && <Badge>read-only</Badge>}
            </span>
          </div>
          <MergeEditor
            language={conflict.language}
            theirs={{
              text: conflict.theirs ?? "",
              label: `${name} on ${theirs}`,
              placeholder: `No code on ${theirs}`,
            }}
            mine={{ text, label: `${name} on ${mine}`, placeholder: `No code on ${mine}` }}
            onEdit={
              editable
                ? (typed) =>
                    setDraft(typed === stored ? undefined : { text: typed, basis: edit?.basis ?? basis })
                : undefined
            }
          />
        </div>
      )}
      <Fields fields={conflict.fields} heads={["Setting", `On ${theirs}`, `On ${mine}`]} />
      {action.problem && <ProblemNotice problem={action.problem} />}
      {settle ? (
        <div class="bf-Buttons bf-Resolver-buttons">
          <Button disabled={action.busy} onClick={() => choose("theirs")}>
            Take {theirs}'s version
          </Button>
          <span class="bf-Header-end">
            {edited && editable && (
              <Button
                look="plain"
                onClick={() => {
                  setDraft(
                    conflict.resolved_text === null ? undefined : { text: conflict.mine ?? "", basis },
                  );
                  action.dismiss();
                }}
              >
                Undo my edits
              </Button>
            )}
            <Button
              key="mine"
              look="primary"
              disabled={action.busy}
              onClick={() => choose(edited ? "edited" : "mine")}
            >
              {edited ? "Save the new version" : "Keep my version"}
            </Button>
          </span>
        </div>
      ) : (
        <div class="bf-Caption">{parties.whyReadOnly}</div>
      )}
    </div>
  );
}
