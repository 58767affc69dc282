import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { Icon, type IconName } from "../Icon";

interface TabsProps<T extends string> {
  readonly names: readonly T[];
  readonly current: T;
  /** Shown in place of the names, where there is no room for those. */
  readonly icons?: Record<T, IconName>;
  readonly onChange: (name: T) => void;
}

export function Tabs<T extends string>({ names, current, icons, onChange }: TabsProps<T>) {
  const move = (event: KeyboardEvent & { currentTarget: HTMLElement }) => {
    const at = names.indexOf(current);
    const wanted = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (wanted !== undefined) {
      event.preventDefault();
      const tab = event.currentTarget.querySelectorAll("button")[(wanted + names.length) % names.length];
      tab?.focus();
      tab?.click();
    }
  };
  return (
    <div class="bf-Tabs" role="tablist" onKeyDown={move}>
      {names.map((name) => (
        <button
          key={name}
          role="tab"
          aria-label={icons && name}
          title={icons && name}
          aria-selected={name === current}
          tabIndex={name === current ? 0 : -1}
          onClick={() => onChange(name)}
        >
          {icons ? <Icon name={icons[name]} /> : name}
        </button>
      ))}
    </div>
  );
}

/** It loads nothing until it is first shown, and keeps its state while another is. */
export function TabPanel<T extends string>(props: { name: T; current: T; children: ComponentChildren }) {
  const shown = props.name === props.current;
  const [visited, setVisited] = useState(shown);
  if (shown && !visited) {
    setVisited(true);
  }
  return (
    <div role="tabpanel" aria-label={props.name} hidden={!shown}>
      {(shown || visited) && props.children}
    </div>
  );
}
