import type { ConflictInfo } from "../../api/types";
import { Badge } from "../Badge";
import { Entry } from "../changes/Entry";
import { capitalized } from "../format";
import { iconOf } from "../sharedCode/kinds";
import { Resolver, type Parties } from "./Resolver";

/** With more conflicts than this, only the first starts open. */
const MANY = 4;

interface Props {
  readonly unresolved: readonly ConflictInfo[];
  readonly resolved: readonly ConflictInfo[];
  readonly parties: Parties;
}

/** Each conflict on its own. One keeps its place in the list when it is resolved. */
export function Conflicts({ unresolved, resolved, parties }: Props) {
  const keyOf = ({ name, kind }: ConflictInfo) => `${name} ${kind}`;
  const conflicts = [...unresolved, ...resolved].sort((one, other) => keyOf(one).localeCompare(keyOf(other)));
  const outcomes = { mine: `kept ${parties.mine}'s`, theirs: `took ${parties.theirs}'s`, edited: "edited" };
  return (
    <ul class="bf-Entries">
      {conflicts.map((conflict) => {
        const { kind, name, cause, resolution } = conflict;
        return (
          <Entry
            key={keyOf(conflict)}
            icon={resolution ? "done" : "conflict"}
            tone={resolution ? "success" : "warning"}
            name={name}
            label={`Conflict over ${name}`}
            about={
              <span class="bf-Muted">
                {iconOf(kind) && `${kind} · `}
                {capitalized(cause)}
              </span>
            }
            end={
              resolution ? (
                <Badge tone="success">resolved: {outcomes[resolution]}</Badge>
              ) : (
                <Badge tone="warning">conflict</Badge>
              )
            }
            startOpen={!resolution && (unresolved.length <= MANY || conflict === unresolved[0])}
          >
            {(close: () => void) => <Resolver conflict={conflict} parties={parties} onResolved={close} />}
          </Entry>
        );
      })}
    </ul>
  );
}
