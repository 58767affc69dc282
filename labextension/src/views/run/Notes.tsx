import type { StepInfo } from "../../api/types";
import { Prose } from "../Notice";
import { useWhole } from "../useWhole";

/** A step's notes, with those that are only shown live. With `leading`, nothing stands above the first. */
export function Notes({ step, leading }: { step: StepInfo; leading?: boolean }) {
  const whole = useWhole(step.detail);
  return (
    <>
      {step.notes
        .flatMap((note) => whole(note).split("\n"))
        .map((note, index) => (
          <div class={leading && index === 0 ? undefined : "bf-Step-note"}>
            <Prose text={note} />
          </div>
        ))}
    </>
  );
}
