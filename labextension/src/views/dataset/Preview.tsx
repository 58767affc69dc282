import type { DatasetInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { EmptyGrid, Grid } from "../grid/Grid";
import { Icon } from "../Icon";
import { Prose } from "../Notice";
import { ColumnSummary } from "../profile/ColumnSummary";
import type { Profiles } from "../profile/Profiles";
import { deleteColumn, type Deed } from "./deeds";

interface Props {
  readonly dataset: DatasetInfo;
  readonly profiles: Profiles | undefined;
  readonly onAsk: (deed: Deed) => void;
}

/** The grid, with each column's summary and its Delete button under its name. */
export function Preview({ dataset, profiles, onAsk }: Props) {
  const { rows, columns, closed } = dataset;
  if (!rows) {
    return (
      <EmptyGrid columns={columns}>
        <Prose text={whyEmpty(dataset)} />
      </EmptyGrid>
    );
  }
  if (closed) {
    return (
      <EmptyGrid columns={columns}>
        <Prose text={`${closed.message} ${closed.hint ?? ""}`} />
      </EmptyGrid>
    );
  }
  const summaries = (
    <tr class="bf-Grid-summaries">
      <td />
      {columns.map((column) => (
        <td key={column.name} data-refused={column.undeletable !== null}>
          {profiles && <ColumnSummary profiles={profiles} column={column.name} />}
          <Button
            look="plain"
            label={`Delete ${column.name}`}
            title={column.undeletable ?? undefined}
            onClick={() => onAsk(deleteColumn(dataset, column))}
          >
            <Icon name="delete" />
          </Button>
        </td>
      ))}
    </tr>
  );
  return <Grid rows={rows} underNames={summaries} fill />;
}

function whyEmpty({ name, origin, source, awaits }: DatasetInfo): string {
  if (awaits) {
    return `No rows here until ${awaits === "update" ? "the branch is updated" : "it is rebuilt"}.`;
  }
  const command = source ? `%dataset import ${name} FILE` : `%run_transform ${name}`;
  return `No rows here yet${origin.stale ? `: ${origin.stale}` : ""}. Fill it with \`${command}\`.`;
}
