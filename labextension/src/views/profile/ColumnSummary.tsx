import { number, share } from "../format";
import { Histogram } from "./Histogram";
import { useProfile, type Profiles } from "./Profiles";

/** A column's small histogram and its share of nulls. */
export function ColumnSummary({ profiles, column }: { profiles: Profiles; column: string }) {
  const { ref, profile, problem } = useProfile(profiles, column);
  const counts = profile?.histogram;
  return (
    <span ref={ref} class="bf-Summary">
      {counts ? <Histogram bins={profile.bins} series={[{ counts }]} /> : <span class="bf-Histogram" />}
      <span
        class="bf-Summary-nulls"
        data-some={Boolean(counts?.nulls)}
        title={counts ? `${number(counts.nulls)} of ${number(counts.rows)}` : problem?.message}
      >
        {counts ? `${share(counts.nulls, counts.rows)} null` : problem && "no summary"}
      </span>
    </span>
  );
}
