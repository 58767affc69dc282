import type { ComponentChildren } from "preact";

import type { Change } from "../../api/types";
import { Badge } from "../Badge";
import { CodeChange } from "../code/CodeChange";
import { iconOf } from "../sharedCode/kinds";
import { Entry } from "./Entry";
import { Settings } from "./Settings";

/** With more entries than this, the list starts as an overview. */
const MANY = 6;
const TONES = { added: "success", changed: "info", deleted: "error" } as const;

/** What a change does to a dataset's rows and columns. */
export interface DataChange {
  readonly summary: ComponentChildren;
  readonly details: ComponentChildren;
}

interface Props {
  readonly changes: readonly Change[];
  /** By dataset. One whose definition is unchanged gets an entry of its own. */
  readonly data?: ReadonlyMap<string, DataChange>;
}

/** A transformation and its dataset are one thing. */
export function byThing(changes: readonly Change[]): Map<string, Change[]> {
  return Map.groupBy(changes, ({ kind, name }) =>
    kind === "transformation" || kind === "dataset" ? name : `${kind} ${name}`,
  );
}

/** One entry for each thing that changes. */
export function ChangeList({ changes, data = new Map() }: Props) {
  const groups = byThing(changes);
  const keys = [...new Set([...groups.keys(), ...data.keys()])];
  return (
    <ul class="bf-Entries">
      {keys.map((key) => {
        const group = groups.get(key) ?? [];
        const [main] = group;
        const code = group.find((change) => change.diff);
        const all = group.flatMap((change) => change.fields);
        const formerly = all.find(({ field }) => field === "name")?.before;
        const rebuilt = all.find(({ field }) => field === "rebuilt")?.after;
        const fields = all.filter(({ field }) => field !== "name" && field !== "rebuilt");
        const rows = data.get(key);
        return (
          <Entry
            key={key}
            icon={main && main.kind !== "dataset" ? (iconOf(main.kind) ?? "code") : "table"}
            name={main?.name ?? key}
            about={
              <>
                <span class="bf-Muted">{main ? main.kind : "data only"}</span>{" "}
                {main && (!formerly || code || fields.length > 0) && (
                  <Badge tone={TONES[main.action]}>{main.action}</Badge>
                )}{" "}
                {formerly && <Badge tone="info">renamed from {formerly}</Badge>}
              </>
            }
            end={rows?.summary}
            startOpen={keys.length <= MANY}
          >
            {formerly && (
              <div class="bf-Caption">It was called {formerly}. Its rows and history follow it.</div>
            )}
            {rebuilt && <div class="bf-Caption">It is rebuilt {rebuilt}.</div>}
            {code && <CodeChange change={code} />}
            <Settings fields={fields} heads={["Before", "After"]} />
            {rows?.details}
            {main && !code && !rows && all.length === 0 && (
              <div class="bf-Caption">
                The {main.kind} is {main.action}.
              </div>
            )}
          </Entry>
        );
      })}
    </ul>
  );
}
