import { Question } from "../controls/Question";
import { Prose } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import type { Deed } from "./deeds";

/** Asks whether to go ahead, or says why that is refused. */
export function DeedQuestion(props: {
  deed: Deed;
  onDone: (words: string) => Promise<void>;
  onClose: () => void;
}) {
  const { deed, onDone, onClose } = props;
  const client = useClient();
  const action = useAction();
  const onConfirm = () => action.perform(async () => onDone(await deed.perform(client)));
  return deed.refusal ? (
    <Question title={deed.refused} tone="warning" onClose={onClose}>
      <Prose text={deed.refusal} />
    </Question>
  ) : (
    <Question
      title={deed.question}
      tone={deed.destroys ? "error" : "info"}
      confirm={{ label: deed.button, action, onConfirm }}
      onClose={onClose}
    >
      <Prose text={deed.consequence} />
    </Question>
  );
}
