import type { DatasetInfo } from "../../api/types";
import { Badge, BranchName } from "../Badge";
import { counted } from "../format";
import { Icon } from "../Icon";

export function DatasetHeader({ dataset }: { dataset: DatasetInfo }) {
  const { origin, rows, labels } = dataset;
  const about = [dataset.title, dataset.description].filter((text) => text && text !== dataset.name);
  return (
    <>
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
        {dataset.referenced && <Badge title="Other dataflows may read it from production.">referenced</Badge>}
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
      {about.length + labels.length > 0 && (
        <div class="bf-Caption bf-Line">
          {about.length > 0 && <span>{about.join(" · ")}</span>}
          {labels.map((label) => (
            <Badge title="Label">{label}</Badge>
          ))}
        </div>
      )}
    </>
  );
}
