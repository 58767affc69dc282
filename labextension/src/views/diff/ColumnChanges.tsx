import { Badge } from "../Badge";

/** Columns that come and go. `gone` is the word for those that go. */
export function ColumnChanges(props: { added: readonly string[]; removed: readonly string[]; gone: string }) {
  const { added, removed, gone } = props;
  return added.length + removed.length === 0 ? null : (
    <div class="bf-Line bf-ColumnChanges" role="group" aria-label="Schema changes">
      {added.length > 0 && <span class="bf-Muted">Columns added</span>}
      {added.map((column) => (
        <Badge tone="success">{column}</Badge>
      ))}
      {removed.length > 0 && <span class="bf-Muted">Columns {gone}</span>}
      {removed.map((column) => (
        <Badge tone="error">{column}</Badge>
      ))}
    </div>
  );
}
