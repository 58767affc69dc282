import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

import type { Tone } from "../Badge";
import { Icon, type IconName } from "../Icon";

interface Props {
  readonly icon: IconName;
  readonly name: string;
  /** For screen readers, where the name alone would not tell it from another. */
  readonly label?: string;
  readonly tone?: Tone;
  readonly about?: ComponentChildren;
  readonly end?: ComponentChildren;
  readonly startOpen: boolean;
  /** Drawn only while it is open. As a function, it is given the means to close it. */
  readonly children: ComponentChildren | ((close: () => void) => ComponentChildren);
}

/** One item in a list of changes. */
export function Entry({ icon, name, label, tone, about, end, startOpen, children }: Props) {
  const [open, setOpen] = useState(startOpen);
  const head = useRef<HTMLButtonElement>(null);
  const close = () => {
    head.current?.focus();
    setOpen(false);
  };
  return (
    <li class="bf-Entry bf-Card" aria-label={label ?? name} data-tone={tone ?? "neutral"}>
      <button ref={head} class="bf-Entry-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="next" />
        <span class="bf-Toned">
          <Icon name={icon} />
        </span>
        <span class="bf-Line">
          <strong>{name}</strong> {about} <span class="bf-Header-end">{end}</span>
        </span>
      </button>
      {open && (
        <div class="bf-Entry-body">
          {typeof children === "function"
            ? (children as (close: () => void) => ComponentChildren)(close)
            : children}
        </div>
      )}
    </li>
  );
}
