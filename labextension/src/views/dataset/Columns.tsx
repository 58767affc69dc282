import { useState } from "preact/hooks";

import type { DatasetInfo } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { OWN_KEYS, TextInput } from "../controls/Form";
import { Prose } from "../Notice";
import { ColumnSummary } from "../profile/ColumnSummary";
import type { Profiles } from "../profile/Profiles";
import { ColumnDescription } from "./ColumnDescription";
import { deleteColumn, type Deed } from "./deeds";

/** More columns than can be taken in at a glance. */
const MANY = 12;

interface Props {
  readonly dataset: DatasetInfo;
  readonly profiles: Profiles | undefined;
  readonly onAsk: (deed: Deed) => void;
  readonly onSaved: () => Promise<void>;
}

export function Columns({ dataset, profiles, onAsk, onSaved }: Props) {
  const { columns, refusals } = dataset;
  const [sought, setSought] = useState("");
  if (columns.length === 0) {
    return <div class="bf-Empty">It has no columns until it is first written.</div>;
  }
  const found = columns.filter((column) => column.name.toLowerCase().includes(sought.trim().toLowerCase()));
  return (
    <>
      {columns.length > MANY && (
        <div class="bf-Caption" {...OWN_KEYS}>
          <TextInput label="Find a column" placeholder="Find a column" value={sought} onChange={setSought} />
        </div>
      )}
      <ul class="bf-List bf-Columns">
        {found.map((column) => (
          <li key={column.name} aria-label={column.name}>
            <div>
              <div class="bf-Line">
                <strong>{column.name}</strong>
                {column.retired && (
                  <Badge tone="warning" title="The code no longer produces it, so it is empty.">
                    retired
                  </Badge>
                )}
              </div>
              <div class="bf-Grid-type">{column.type}</div>
            </div>
            <div>{profiles && <ColumnSummary profiles={profiles} column={column.name} />}</div>
            <ColumnDescription dataset={dataset} column={column} onSaved={onSaved} />
            <div data-refused={column.undeletable !== null}>
              <Button
                label={`Delete ${column.name}`}
                title={column.undeletable ?? undefined}
                onClick={() => onAsk(deleteColumn(dataset, column))}
              >
                Delete
              </Button>
            </div>
          </li>
        ))}
      </ul>
      {found.length === 0 && <div class="bf-Empty">No column has that in its name.</div>}
      {refusals.describe && (
        <footer class="bf-Footer">
          <span>
            <Prose text={refusals.describe} />
          </span>
        </footer>
      )}
    </>
  );
}
