import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import type { Tone } from "../Badge";
import { ProblemNotice } from "../Notice";
import type { Action } from "../useAction";
import { Button } from "./Button";
import { OWN_KEYS } from "./Form";
import { useInView } from "./useInView";

interface Props {
  readonly title: string;
  readonly tone: Tone;
  /** Left out where there is only a refusal to read. */
  readonly confirm?: { readonly label: string; readonly action?: Action; readonly onConfirm: () => void };
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/** Asks before something that cannot be undone. It takes the focus, and gives it back when it closes. */
export function Question({ title, tone, confirm, onClose, children }: Props) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const own = element.current;
    // A field if there is one, and otherwise the button that changes nothing.
    own?.querySelector<HTMLElement>("textarea, button:last-child")?.focus();
    return () => {
      if (opener instanceof HTMLElement && own?.contains(document.activeElement)) {
        opener.focus();
      }
    };
  }, []);
  useInView(element, confirm?.action?.problem);
  const busy = confirm?.action?.busy;

  return (
    <div
      {...OWN_KEYS}
      ref={element}
      class="bf-Notice bf-Question"
      data-tone={tone}
      role="alertdialog"
      aria-label={title}
      onKeyUp={({ key }) => key === "Escape" && !busy && onClose()}
    >
      <strong>{title}</strong>
      <div>{children}</div>
      {confirm?.action?.problem && <ProblemNotice problem={confirm.action.problem} />}
      <div class="bf-Buttons">
        {confirm && (
          <Button look={tone === "error" ? "danger" : "primary"} disabled={busy} onClick={confirm.onConfirm}>
            {busy ? "Working…" : confirm.label}
          </Button>
        )}
        <Button disabled={busy} onClick={onClose}>
          {confirm ? "Cancel" : "OK"}
        </Button>
      </div>
    </div>
  );
}
