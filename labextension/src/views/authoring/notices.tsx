import type { BranchInfo, Saved } from "../../api/types";
import { Notice, Prose } from "../Notice";

/** What an editor says before a save. */
export function Standing({ role, overtaken }: { role: BranchInfo["role"]; overtaken: boolean }) {
  return (
    <>
      {role === "production" && (
        <Notice tone="info">
          Production changes only by a request. Create a branch, and edit this there.
        </Notice>
      )}
      {overtaken && (
        <Notice tone="warning">
          This was changed elsewhere since you began. Saving replaces that change.
        </Notice>
      )}
    </>
  );
}

/** And after one. */
export function Receipt({ receipt, verb = "Saved" }: { receipt: Saved | undefined; verb?: string }) {
  return (
    <div aria-live="polite">
      {receipt && (
        <Notice tone={receipt.notes.length > 0 ? "warning" : "success"}>
          <div>
            {verb} on {receipt.branch}, at version {receipt.version}.
          </div>
          {receipt.notes.map((note) => (
            <div key={note}>
              <Prose text={note} />
            </div>
          ))}
        </Notice>
      )}
    </div>
  );
}
