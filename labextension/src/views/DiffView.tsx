import { FromTo } from "./Badge";
import { sidesOf, type Comparison } from "./diff/comparison";
import { DatasetDiff } from "./diff/DatasetDiff";
import { Icon } from "./Icon";
import { useNamed } from "./renames";

export function DiffView({ comparison }: { comparison: Comparison }) {
  const { before, after } = sidesOf(comparison);
  const { dataset } = comparison.info;
  useNamed(dataset);
  return (
    <section class="bf-View" aria-label={`Diff of ${dataset}`}>
      <header class="bf-Header">
        <Icon name="diff" />
        <span class="bf-Header-title">{dataset}</span>
        <span class="bf-Header-facts">differences</span>
        <span class="bf-Header-end">
          <FromTo from={before} to={after} />
        </span>
      </header>
      <DatasetDiff at={comparison.at} given={comparison.info} fill />
    </section>
  );
}
