import type { DiffInfo } from "../../api/types";
import { counted, share } from "../format";
import { Distributions } from "../profile/Distributions";
import { useProfiles } from "../profile/Profiles";
import type { Sides } from "./comparison";

/** Each column's changes and its two distributions, the most changed first. */
export function DiffColumns({ info, sides }: { info: DiffInfo; sides: Sides }) {
  const { before_rows: before, after_rows: after, key } = info;
  const profiles = useProfiles((after ?? before)?.token, after ? before?.token : undefined);
  const changesOf = (name: string, changed: number) => {
    if (key.length === 0 || key.includes(name)) {
      return key.length === 0 ? "" : "key";
    }
    return changed
      ? `changed in ${counted(changed, "row")} (${share(changed, info.changed + info.unchanged)})`
      : "no value changed";
  };
  return (
    <>
      <ul class="bf-DiffColumns">
        {info.columns
          .toSorted((one, other) => other.changed - one.changed)
          .map(({ name, changed }) => (
            <li key={name} aria-label={name}>
              <div class="bf-Line">
                <strong>{name}</strong>
                <span class="bf-Toned" data-tone={changed ? "warning" : "neutral"}>
                  {changesOf(name, changed)}
                </span>
              </div>
              {profiles && (
                <Distributions profiles={profiles} column={name} alone={after ? "after" : "before"} />
              )}
            </li>
          ))}
      </ul>
      <footer class="bf-Footer bf-Legend">
        <span data-side="before">{sides.before}</span>
        <span data-side="after">{sides.after}</span>
      </footer>
    </>
  );
}
