import { useState } from "preact/hooks";

import type { LowCodeStep, StepsPreview } from "../api/types";
import { Frame } from "./authoring/Frame";
import type { Authoring } from "./authoring/useAuthoring";
import { IconButton } from "./controls/IconButton";
import { Picker } from "./controls/Picker";
import { useLive, useLiveAnswer } from "./live";
import { blank, KINDS, summaryOf, type StepKind } from "./steps/kinds";
import { StepFields } from "./steps/StepFields";
import { StepsResult } from "./steps/StepsResult";
import { useClient } from "./useCall";
import { useSettled } from "./useSettled";

const START = [blank("from")];
const LATER_KINDS = (Object.keys(KINDS) as StepKind[]).filter((kind) => kind !== "from");

/** The low-code form: the steps on one side, and the rows after the open one on the other. */
export function StepsView({ authoring }: { authoring: Authoring }) {
  const client = useClient();
  const { subject, draft } = authoring;
  const { on, name } = subject;
  const change = (next: readonly LowCodeStep[]) => authoring.change({ steps: next });
  const steps = draft?.steps ?? (subject.steps.length > 0 ? subject.steps : START);
  const [opened, setOpened] = useState(steps.length - 1);
  const current = Math.min(opened, steps.length - 1);

  const names = useLive("names", { on }).result;
  const datasets = [...(names?.datasets ?? []), ...(names?.library ?? [])].filter((each) => each !== name);
  const question = JSON.stringify([steps, current]);
  const asked = useSettled(question);
  const answer = useLiveAnswer<StepsPreview | null>(asked, async (last) =>
    steps[0]?.dataset
      ? client.call("steps.preview", { on, steps, upto: current + 1, kept: last?.rows?.token })
      : null,
  );
  const preview = answer.result;

  const place = (step: LowCodeStep, at: number, others: readonly LowCodeStep[]) => {
    change(others.toSpliced(at, 0, step));
    setOpened(at);
  };

  return (
    <Frame authoring={authoring}>
      <div class="bf-Steps-form">
        <div class="bf-Steps-list">
          <ol>
            {steps.map((step, at) => {
              const others = steps.toSpliced(at, 1);
              const failing = Boolean(preview?.problem) && preview?.columns.length === at;
              return (
                <li
                  key={at}
                  class="bf-Card"
                  aria-label={`Step ${at + 1}`}
                  data-tone={failing ? "warning" : "info"}
                  data-marked={failing || at === current}
                >
                  <div class="bf-Steps-head">
                    <button
                      type="button"
                      class="bf-Link"
                      aria-expanded={at === current}
                      onClick={() => setOpened(at)}
                    >
                      <span class="bf-Badge">{at + 1}</span>
                      <strong>{KINDS[step.kind]}</strong>
                      {at !== current && <span class="bf-Muted bf-Clipped">{summaryOf(step)}</span>}
                    </button>
                    {at === current && at > 0 && (
                      <>
                        <IconButton
                          icon="up"
                          label="Move up"
                          disabled={at === 1}
                          onClick={() => place(step, at - 1, others)}
                        />
                        <IconButton
                          icon="down"
                          label="Move down"
                          disabled={at === others.length}
                          onClick={() => place(step, at + 1, others)}
                        />
                        <IconButton icon="delete" label="Remove the step" onClick={() => change(others)} />
                      </>
                    )}
                  </div>
                  {at === current && (
                    <div class="bf-Steps-fields">
                      <StepFields
                        on={on}
                        step={step}
                        columns={preview?.columns[at - 1]?.map((column) => column.name) ?? []}
                        datasets={datasets}
                        onChange={(next) => change(steps.with(at, next))}
                      />
                    </div>
                  )}
                </li>
              );
            })}
          </ol>
          <Picker
            label="Add a step"
            value=""
            placeholder={`Add a step after step ${current + 1}…`}
            options={LATER_KINDS}
            nameOf={(kind) => KINDS[kind]}
            onChange={(kind) => place(blank(kind), current + 1, steps)}
          />
        </div>
        <StepsResult
          answer={{ ...answer, loading: answer.loading || asked !== question }}
          upto={current + 1}
        />
      </div>
    </Frame>
  );
}
