import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { ProblemNotice } from "../Notice";
import { useUnsaved } from "../unsaved";
import { useAction } from "../useAction";
import { Button } from "./Button";
import { Form } from "./Form";
import { useInView } from "./useInView";

type TextBox = HTMLInputElement | HTMLTextAreaElement;

interface Props {
  readonly title: string;
  readonly button: string;
  readonly ready?: boolean;
  /** The form closes once this resolves, and shows why if it rejects. */
  readonly perform: () => Promise<unknown>;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/**
 * A short form that opens in place. It takes the focus, and gives it back when it closes.
 * Text that is typed into it counts as unsaved, but is stored nowhere, since it may be a secret.
 */
export function Prompt({ title, button, ready = true, perform, onClose, children }: Props) {
  const action = useAction();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const own = element.current;
    own?.querySelector<HTMLElement>("input, select, button")?.focus();
    return () => {
      if (opener instanceof HTMLElement && own?.contains(document.activeElement)) {
        opener.focus();
      }
    };
  }, []);
  useInView(element, action.problem);

  const untouched = useRef(new Map<TextBox, string>());
  const settled = useRef(false);
  const isUnsaved = () =>
    !settled.current && [...untouched.current].some(([box, text]) => box.isConnected && box.value !== text);
  useUnsaved(isUnsaved);
  const onBeforeInput = ({ target: box }: Event) => {
    if (
      (box instanceof HTMLInputElement || box instanceof HTMLTextAreaElement) &&
      !untouched.current.has(box)
    ) {
      untouched.current.set(box, box.value);
    }
  };
  const close = () => {
    settled.current = true;
    onClose();
  };
  const submit = () =>
    action.perform(async () => {
      // What `perform` goes on to show may take this form's place, and loses nothing by it.
      settled.current = true;
      await perform().catch((error: unknown) => {
        settled.current = false;
        throw error;
      });
      onClose();
    });
  const onKeyUp = ({ key }: KeyboardEvent) => {
    if (key === "Escape" && !action.busy && !isUnsaved()) {
      close();
    }
  };

  return (
    <div ref={element} class="bf-Prompt" onKeyUp={onKeyUp} onBeforeInput={onBeforeInput}>
      <Form label={title} onSubmit={submit}>
        <strong>{title}</strong>
        {children}
        {action.problem && <ProblemNotice problem={action.problem} />}
        <div class="bf-Buttons">
          <Button look="primary" disabled={!ready || action.busy}>
            {action.busy ? "Working…" : button}
          </Button>
          <Button onClick={close}>Cancel</Button>
        </div>
      </Form>
    </div>
  );
}
