import type { ComponentChildren } from "preact";

import type { BranchInfo, BranchRef } from "../api/types";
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

/** Nothing for an ordinary branch. */
export function Role({ role }: { role: BranchInfo["role"] | undefined }) {
  if (role === "production") {
    return <span class="bf-Badge bf-Production">production</span>;
  }
  return role === "draft" ? <Badge>draft</Badge> : null;
}

/** Where a screen acts, for the end of its header. */
export function Place({ on, role }: { on: BranchRef; role?: BranchInfo["role"] }) {
  return (
    <span class="bf-Header-end">
      <span class="bf-Origin">
        {on.dataflow} on <BranchName name={on.branch} />
      </span>
      <Role role={role} />
    </span>
  );
}
