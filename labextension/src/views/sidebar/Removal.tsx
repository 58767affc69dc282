import { useState } from "preact/hooks";

import { IconButton } from "../controls/IconButton";
import { Question } from "../controls/Question";
import { useAction } from "../useAction";

/** A button that deletes something, after asking. */
export function Removal(props: { what: string; consequence: string; perform: () => Promise<unknown> }) {
  const action = useAction();
  const [asking, setAsking] = useState(false);
  const close = () => {
    action.dismiss();
    setAsking(false);
  };
  const onConfirm = () => action.perform(() => props.perform().then(close));
  return (
    <>
      <IconButton icon="delete" label={`Delete ${props.what}`} onClick={() => setAsking(true)} />
      {asking && (
        <Question
          title={`Delete ${props.what}?`}
          tone="error"
          confirm={{ label: "Delete", action, onConfirm }}
          onClose={close}
        >
          {props.consequence}
        </Question>
      )}
    </>
  );
}
