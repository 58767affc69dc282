import type { Settlement } from "../../api/types";
import { ChangeList } from "../changes/ChangeList";
import { Fields } from "../changes/Fields";
import { Conflicts } from "../conflict/Conflicts";
import { Notice } from "../Notice";
import { Section } from "../controls/Section";
import { counted } from "../format";
import { dataChanges } from "./dataChanges";
import { isOpen, type FollowedRequest } from "./useRequest";

/** All that a request would change in its target. */
export function Proposal(props: {
  followed: FollowedRequest;
  onSettle: (settlement: Settlement) => Promise<void>;
}) {
  const { followed, onSettle } = props;
  const { request } = followed;
  const { dataflow, source, target, changes, conflicts, resolved, promoted, referenced } = request;
  return (
    <>
      <Section
        title="List of changes"
        facts={conflicts.length > 0 ? `${counted(conflicts.length, "conflict")} to resolve` : undefined}
      >
        <Conflicts
          unresolved={conflicts}
          resolved={resolved}
          parties={{
            dataflow,
            mine: source,
            theirs: target,
            settle: request.rights.resolve ? onSettle : undefined,
            whyReadOnly: isOpen(request)
              ? `Only ${request.author}, who owns ${source}, can resolve this.`
              : `The request is ${request.status}.`,
          }}
        />
        <ChangeList changes={changes} data={dataChanges(followed)} />
        {changes.length + conflicts.length === 0 && (
          <div class="bf-Muted">
            No definition changes. Imported rows never merge, and a local variable does only if it is
            promoted.
          </div>
        )}
      </Section>
      {referenced.length > 0 && (
        <Notice tone="info">Approval lists these in the library, for good: {referenced.join(", ")}.</Notice>
      )}
      {promoted.length > 0 && (
        <Section title="Promoted variables">
          <div class="bf-Card">
            <Fields fields={promoted} heads={["Variable", "Before", "After"]} />
          </div>
        </Section>
      )}
    </>
  );
}
