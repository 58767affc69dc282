import type { ConflictInfo } from "../../api/types";
import { CodeChange } from "../code/CodeChange";
import { Button } from "../controls/Button";

interface Props {
  readonly conflict: ConflictInfo;
  readonly theirs: string;
  /** Left out for someone who may not resolve. */
  readonly onBringIn?: () => void;
}

/** The target's edits that are not in conflict, as a change to my text. */
export function OtherEdits({ conflict, theirs, onBringIn }: Props) {
  const { kind, name, language, mine, combined } = conflict;
  const change = { kind, language, before: mine, after: combined, diff: "", fields: [] };
  return (
    <div role="group" aria-label={`Other edits on ${theirs}`}>
      <div class="bf-Resolver-offer">
        <span>{theirs} also made these edits, which are not in conflict.</span>
        {onBringIn && <Button onClick={onBringIn}>Bring in {theirs}'s other edits</Button>}
      </div>
      <CodeChange change={{ ...change, name: `${name}, with the other edits`, action: "changed" }} />
    </div>
  );
}
