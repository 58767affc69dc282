import type { DatasetInfo } from "../api/types";
import { Badge, BranchName } from "./Badge";
import { counted } from "./format";
import { EmptyGrid, Grid } from "./grid/Grid";
import { Icon } from "./Icon";
import { Notice, Prose } from "./Notice";

export function DatasetView({ dataset }: { dataset: DatasetInfo }) {
  const { origin, rows } = dataset;
  const about = [dataset.title, dataset.description].filter((text) => text && text !== dataset.name);
  return (
    <section class="bf-View bf-Dataset" aria-label={`Dataset ${dataset.name}`}>
      <header class="bf-Header">
        <Icon name="table" />
        <span class="bf-Header-title">{dataset.name}</span>
        <span class="bf-Header-facts">
          {rows && `${counted(dataset.row_count, "row")} · `}
          {counted(dataset.columns.length, "column")}
        </span>
        {dataset.classification && <Badge title="Classification">{dataset.classification}</Badge>}
        {dataset.sensitivity !== "internal" && <Badge title="Sensitivity">{dataset.sensitivity}</Badge>}
        {dataset.orphaned && <Badge title="No transformation writes it any more.">orphaned</Badge>}
        <span class="bf-Header-end">
          {dataset.freshness !== "up to date" && <Badge tone="warning">{dataset.freshness}</Badge>}
          {origin.inherited && (
            <Badge tone="info" title={`${dataset.on.branch} has no copy of its own.`}>
              inherited
            </Badge>
          )}
          <span class="bf-Origin">
            {rows ? "from " : "on "}
            <BranchName name={origin.branch} />
          </span>
        </span>
      </header>
      {about.length > 0 && <div class="bf-Caption">{about.join(" · ")}</div>}
      {rows && origin.stale && <Notice tone="warning">These rows are stale: {origin.stale}.</Notice>}
      {rows ? (
        <Grid key={rows.token} rows={rows} />
      ) : (
        <EmptyGrid columns={dataset.columns}>
          <Prose text={whyEmpty(dataset)} />
        </EmptyGrid>
      )}
    </section>
  );
}

function whyEmpty({ name, origin, source }: DatasetInfo): string {
  const command = source ? `%dataset import ${name} FILE` : `%run_transform ${name}`;
  return `No rows here yet${origin.stale ? `: ${origin.stale}` : ""}. Fill it with \`${command}\`.`;
}
