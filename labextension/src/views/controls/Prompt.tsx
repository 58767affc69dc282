import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { Button } from "./Button";
import { Form } from "./Form";

interface Props {
  readonly title: string;
  readonly button: string;
  readonly ready?: boolean;
  /** The form closes once this resolves, and shows why if it rejects. */
  readonly perform: () => Promise<unknown>;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/** A short form that opens in place. It takes the focus, and gives it back when it closes. */
export function Prompt({ title, button, ready = true, perform, onClose, children }: Props) {
  const action = useAction();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const own = element.current;
    own?.querySelector<HTMLElement>("input, select, button")?.focus();
    own?.scrollIntoView({ block: "nearest" });
    return () => {
      if (opener instanceof HTMLElement && own?.contains(document.activeElement)) {
        opener.focus();
      }
    };
  }, []);

  return (
    <div ref={element} class="bf-Prompt" onKeyUp={({ key }) => key === "Escape" && !action.busy && onClose()}>
      <Form label={title} onSubmit={() => action.perform(() => perform().then(onClose))}>
        <strong>{title}</strong>
        {children}
        {action.problem && <ProblemNotice problem={action.problem} />}
        <div class="bf-Buttons">
          <Button look="primary" disabled={!ready || action.busy}>
            {action.busy ? "Working…" : button}
          </Button>
          <Button onClick={onClose}>Cancel</Button>
        </div>
      </Form>
    </div>
  );
}
