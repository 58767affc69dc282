import { share } from "../format";
import { Histogram, type Series } from "./Histogram";
import { useProfile, type Profiles } from "./Profiles";

/** A column before and after, in the same bins. With only one set of rows, `alone` says which it is. */
export function Distributions(props: { profiles: Profiles; column: string; alone: "before" | "after" }) {
  const { ref, profile, problem } = useProfile(props.profiles, props.column);
  const series: Series[] = !profile
    ? []
    : profile.beside
      ? [
          { side: "before", counts: profile.beside },
          { side: "after", counts: profile.histogram },
        ]
      : [{ side: props.alone, counts: profile.histogram }];
  const bins = profile?.bins ?? [];
  const ends = [bins[0]?.split(" to ")[0], bins.length > 1 ? bins.at(-1)?.split(" to ").at(-1) : undefined];
  return (
    <div ref={ref} class="bf-Distributions">
      {profile ? <Histogram bins={bins} series={series} /> : <span class="bf-Histogram" />}
      <div class="bf-Distributions-axis" data-ordered={profile?.ordered} aria-hidden="true">
        {(profile?.ordered ? ends : bins).map((label) => (
          <span title={label}>{label}</span>
        ))}
      </div>
      <div>
        {profile
          ? `Null: ${series.map(({ counts }) => share(counts.nulls, counts.rows)).join(" → ")}`
          : (problem?.message ?? "Loading…")}
      </div>
    </div>
  );
}
