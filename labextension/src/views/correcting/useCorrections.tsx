import type { DatasetInfo } from "../../api/types";
import { Question } from "../controls/Question";
import { useOpened } from "../controls/useOpened";
import { Prose } from "../Notice";
import { RebuildForm } from "./RebuildForm";
import { RenameForm } from "./RenameForm";

export interface Correction {
  readonly kind: "rebuild" | "rename";
  readonly dataset: DatasetInfo;
}

/**
 * The form that rebuilds or renames a dataset, or why that is refused here.
 * `onDone` is given the dataset's name as it is then. `latest` is for a view that keeps the dataset current.
 */
export function useCorrections(onDone: (words: string, name: string) => Promise<void>, latest?: DatasetInfo) {
  return useOpened<Correction>("The open form", ({ kind, dataset: opened }, close) => {
    const dataset = latest ?? opened;
    const { name, refusals } = dataset;
    if (refusals.edit) {
      const title = `${name} cannot be ${kind === "rebuild" ? "rebuilt" : "renamed"} here`;
      return (
        <Question title={title} tone="warning" onClose={close}>
          <Prose text={refusals.edit} />
        </Question>
      );
    }
    return kind === "rebuild" ? (
      <RebuildForm dataset={dataset} onDone={(words) => onDone(words, name).then(close)} onClose={close} />
    ) : (
      <RenameForm dataset={dataset} onDone={onDone} onClose={close} />
    );
  });
}
