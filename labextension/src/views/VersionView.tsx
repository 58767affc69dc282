import { useState } from "preact/hooks";

import type { BranchRef, Change, Saved } from "../api/types";
import { Place } from "./Badge";
import { ChangeList } from "./changes/ChangeList";
import { Button } from "./controls/Button";
import { Question } from "./controls/Question";
import { Section } from "./controls/Section";
import { Icon } from "./Icon";
import { Notice } from "./Notice";
import { useAction } from "./useAction";
import { useClient } from "./useCall";

/** What one version changed, and the way back to it. */
export function VersionView({
  on,
  number,
  changes,
}: {
  on: BranchRef;
  number: number;
  changes: readonly Change[];
}) {
  const client = useClient();
  const action = useAction();
  const [asking, setAsking] = useState(false);
  const [restored, setRestored] = useState<Saved>();
  const onConfirm = () =>
    action.perform(async () => {
      setRestored(await client.call("version.restore", { on, number }));
      setAsking(false);
    });

  return (
    <section class="bf-View" aria-label={`Version ${number}`}>
      <header class="bf-Header">
        <Icon name="clock" />
        <span class="bf-Header-title">Version {number}</span>
        <Button onClick={() => setAsking(true)}>Restore</Button>
        <Place on={on} />
      </header>
      {asking && (
        <Question
          title={`Restore version ${number}?`}
          tone="info"
          confirm={{ label: "Restore this version", action, onConfirm }}
          onClose={() => setAsking(false)}
        >
          The definitions of {on.branch} go back to what they were, as a new version.
        </Question>
      )}
      {restored && (
        <Notice tone="success">
          Restored. {restored.branch} is at version {restored.version}.
        </Notice>
      )}
      <Section title="List of changes">
        {changes.length > 0 ? (
          <ChangeList changes={changes} />
        ) : (
          <div class="bf-Empty">It changed no definition.</div>
        )}
      </Section>
    </section>
  );
}
