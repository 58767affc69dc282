import { useState } from "preact/hooks";

import type { ReachedInfo } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { Section } from "../controls/Section";
import { counted } from "../format";
import { Prose } from "../Notice";

const SHOWN_AT_FIRST = 8;

function weightOf({ problem, owner }: ReachedInfo): number {
  return (problem === null ? 0 : 2) + (owner === null ? 0 : 1);
}

/** The steps and checks downstream of a request's changes: the broken ones first, then other dataflows'. */
export function Reach({ reached }: { reached: readonly ReachedInfo[] }) {
  const [all, setAll] = useState(false);
  if (reached.length === 0) {
    return null;
  }
  const broken = reached.filter(({ problem }) => problem !== null).length;
  const elsewhere = reached.filter(({ owner }) => owner !== null).length;
  const shown = reached
    .toSorted((one, other) => weightOf(other) - weightOf(one))
    .slice(0, all ? undefined : Math.max(SHOWN_AT_FIRST, broken));
  const facts = [
    counted(reached.length, "reader"),
    elsewhere > 0 && `${elsewhere} in other dataflows`,
    broken > 0 && `${broken} broken`,
  ];
  return (
    <Section
      title="What it reaches"
      facts={facts.filter(Boolean).join(" · ")}
      end={
        shown.length < reached.length && (
          <Button look="plain" onClick={() => setAll(true)}>
            Show all
          </Button>
        )
      }
    >
      <ul class="bf-Card bf-Reach">
        {shown.map(({ kind, name, owner, problem, presumed, undecided }) => (
          <li key={`${kind} ${name}`} aria-label={`Reader ${name}`}>
            <div class="bf-Line">
              <strong>{name}</strong>
              <span class="bf-Muted">
                {kind}
                {owner !== null && ` · owned by ${owner}`}
              </span>
              {problem !== null && <Badge tone="error">{presumed ? "may break" : "breaks"}</Badge>}
              {undecided && <span class="bf-Muted">· only a run can tell whether it breaks</span>}
            </div>
            {problem !== null && (
              <div>
                <Prose text={problem} />
              </div>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}
