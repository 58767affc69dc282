import type { ComponentChildren } from "preact";

import { plain } from "../wording";

interface Props {
  readonly look?: "primary" | "danger" | "plain";
  /** It stays focusable, so that the keyboard keeps its place while an action is under way. */
  readonly disabled?: boolean;
  /** Left out for the button that submits a form. */
  readonly onClick?: () => void;
  readonly label?: string;
  /** It may be a refusal, as the service worded it. */
  readonly title?: string;
  readonly pressed?: boolean;
  readonly expanded?: boolean;
  readonly children: ComponentChildren;
}

export function Button({ look, disabled, onClick, label, title, pressed, expanded, children }: Props) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={look ? `bf-Button bf-Button-${look}` : "bf-Button"}
      aria-disabled={disabled}
      aria-label={label}
      aria-pressed={pressed}
      aria-expanded={expanded}
      title={plain(title) ?? label}
      onClick={(event) => (disabled ? event.preventDefault() : onClick?.())}
    >
      {children}
    </button>
  );
}
