import { useState } from "preact/hooks";

import type { ConflictInfo, Settlement } from "../../api/types";
import { Badge, BranchName } from "../Badge";
import { Fields } from "../changes/Fields";
import { Settings } from "../changes/Settings";
import { CodeText } from "../code/CodeText";
import { MergeEditor } from "../code/MergeEditor";
import { Button } from "../controls/Button";
import { OWN_KEYS } from "../controls/Form";
import { Question } from "../controls/Question";
import { Notice, ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";
import { LongLines } from "./LongLines";
import { OtherEdits } from "./OtherEdits";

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
  const { kind, name, basis, lines, combined, earlier_text } = conflict;
  const { dataflow, mine, theirs, settle } = parties;
  const client = useClient();
  const action = useAction();
  const [brought, setBrought] = useState(false);
  const [dropping, setDropping] = useState<{ settlement: Settlement; lines: readonly string[] }>();
  const [draft, setDraft] = useDraft<Edit>("conflict", dataflow, mine, theirs, kind, name);
  const editable = settle !== undefined && conflict.editable;
  const edit = editable ? draft : undefined;
  const stored = conflict.resolved_text ?? conflict.mine ?? "";
  const text = edit?.text ?? stored;
  const edited = text !== (conflict.mine ?? "");

  const write = (typed: string) => {
    setDraft(typed === stored ? undefined : { text: typed, basis: edit?.basis ?? basis });
    setDropping(undefined);
  };
  const save = async (settlement: Settlement) => {
    await settle?.(settlement);
    if (settlement.choice !== "theirs") {
      setDraft();
    }
    onResolved();
  };
  const choose = (choice: Settlement["choice"]) =>
    action.perform(async () => {
      const settlement = { name, basis, choice, text: choice === "edited" ? text : null };
      const on = { dataflow, branch: mine };
      const lost =
        combined === null
          ? []
          : await client.call("conflict.dropped_edits", { on, into: theirs, settlement });
      setDropping(lost.length > 0 ? { settlement, lines: lost } : undefined);
      if (lost.length === 0) {
        await save(settlement);
      }
    });
  const bringIn = () =>
    action.perform(async () => {
      const on = { dataflow, branch: mine };
      const whole = await client.call("conflict.combine", { on, into: theirs, name, basis, text });
      write(whole);
      setBrought(true);
    });
  const what =
    kind === "dataset" && conflict.fields.some(({ field }) => field === "name") ? "name" : "version";
  const offered =
    combined !== null && conflict.resolution !== "theirs" && text !== combined && !(brought && edited);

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
            marks={lines ? { ...lines, original: conflict.mine ?? "" } : undefined}
            onEdit={editable ? write : undefined}
          />
          <LongLines conflict={conflict} theirs={theirs} mine={mine} />
        </div>
      )}
      {(offered || dropping) && (
        <OtherEdits conflict={conflict} theirs={theirs} onBringIn={editable ? bringIn : undefined} />
      )}
      {editable && earlier_text !== null && earlier_text !== text && (
        <div role="group" aria-label="Earlier text">
          <div class="bf-Resolver-offer">
            <span>You merged this by hand before.</span>
            <Button
              disabled={edit !== undefined}
              title={edit && "Press Undo my edits first."}
              onClick={() => write(earlier_text)}
            >
              Use my earlier text
            </Button>
          </div>
          <CodeText
            text={earlier_text}
            language={conflict.language ?? ""}
            label={`Earlier text of ${name}`}
          />
        </div>
      )}
      {kind === "variable" ? (
        <Fields fields={conflict.fields} heads={["Variable", `On ${theirs}`, `On ${mine}`]} />
      ) : (
        <Settings fields={conflict.fields} heads={[`On ${theirs}`, `On ${mine}`]} />
      )}
      {dropping ? (
        <Question
          title={`Drop ${theirs}'s other edits?`}
          tone="error"
          confirm={{
            label: "Drop them",
            action,
            onConfirm: () => action.perform(() => save({ ...dropping.settlement, drop_edits: true })),
          }}
          onClose={() => setDropping(undefined)}
        >
          Your text lacks what {theirs} did to these lines. To keep that, press Bring in {theirs}'s other
          edits.
          <pre>{dropping.lines.join("\n")}</pre>
        </Question>
      ) : (
        action.problem && <ProblemNotice problem={action.problem} />
      )}
      {settle ? (
        <div class="bf-Buttons bf-Resolver-buttons">
          <Button disabled={action.busy} onClick={() => choose("theirs")}>
            Take {theirs}'s {what}
          </Button>
          <span class="bf-Header-end">
            {edited && editable && (
              <Button
                look="plain"
                onClick={() => {
                  setDraft(
                    conflict.resolved_text === null ? undefined : { text: conflict.mine ?? "", basis },
                  );
                  setBrought(false);
                  setDropping(undefined);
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
              {edited ? "Save the new version" : `Keep my ${what}`}
            </Button>
          </span>
        </div>
      ) : (
        <div class="bf-Caption">{parties.whyReadOnly}</div>
      )}
    </div>
  );
}
