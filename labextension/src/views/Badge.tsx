import type { ComponentChildren } from "preact";

import { Icon } from "./Icon";

export type Tone = "neutral" | "info" | "success" | "warning" | "error";

export function Badge(props: { tone?: Tone; title?: string; children: ComponentChildren }) {
  return (
    <span class="bf-Badge" data-tone={props.tone ?? "neutral"} title={props.title}>
      {props.children}
    </span>
  );
}

export function BranchName({ name }: { name: string }) {
  return (
    <span class="bf-BranchName" title={`Branch ${name}`}>
      <Icon name="branch" />
      {name}
    </span>
  );
}

export function FromTo({ from, to }: { from: string; to: string }) {
  return (
    <span class="bf-Origin">
      <BranchName name={from} /> → <BranchName name={to} />
    </span>
  );
}
