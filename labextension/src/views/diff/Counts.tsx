import { counted } from "../format";

export const KINDS = {
  added: { sign: "+", tone: "success" },
  removed: { sign: "−", tone: "error" },
  changed: { sign: "~", tone: "warning" },
} as const;

export type ChangeKind = keyof typeof KINDS;

/** How many rows differ, in a few words. */
export function Counts({ counts }: { counts: Readonly<Record<ChangeKind, number>> }) {
  const kinds = (Object.keys(KINDS) as ChangeKind[]).filter((kind) => counts[kind] > 0);
  return (
    <span class="bf-Line bf-Counts">
      {kinds.map((kind) => (
        <span class="bf-Toned" data-tone={KINDS[kind].tone}>
          {counted(counts[kind], "row")} {kind}{" "}
        </span>
      ))}
      {kinds.length === 0 && <span class="bf-Muted">same rows</span>}
    </span>
  );
}
