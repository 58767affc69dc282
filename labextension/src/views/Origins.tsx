import type { Origin } from "../api/types";
import { Badge, BranchName } from "./Badge";

/** Which branch each input's rows came from. */
export function Origins({ origins }: { origins: readonly Origin[] }) {
  return (
    <span class="bf-Origins">
      {origins.map((origin) => (
        <span class="bf-Origin">
          <span>
            <span class="bf-Origin-name">{origin.dataset}</span> {origin.inherited && "inherited "}from{" "}
          </span>
          <BranchName name={origin.branch} />
          {origin.stale && (
            <Badge tone="warning" title={`Stale: ${origin.stale}.`}>
              stale
            </Badge>
          )}
        </span>
      ))}
    </span>
  );
}
