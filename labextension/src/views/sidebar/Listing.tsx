import type { ComponentChildren } from "preact";

import { Loading, ProblemNotice } from "../Notice";
import type { Answer } from "../useCall";

/** A list from the service, with its loading, empty and failed states. */
export function Listing<T>(props: {
  answer: Answer<readonly T[]>;
  empty: string;
  children: (item: T) => ComponentChildren;
}) {
  const { result, problem, retry } = props.answer;
  if (!result) {
    return problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />;
  }
  return result.length > 0 ? (
    <ul class="bf-Items">{result.map(props.children)}</ul>
  ) : (
    <div class="bf-Empty">{props.empty}</div>
  );
}

interface ItemProps {
  readonly title: string;
  readonly mark?: ComponentChildren;
  readonly facts: string;
  readonly current?: boolean;
  readonly onOpen?: () => void;
  /** Buttons that act on it. */
  readonly children?: ComponentChildren;
}

export function Item({ title, mark, facts, current, onOpen, children }: ItemProps) {
  return (
    <li aria-label={title} aria-current={current}>
      <button type="button" class="bf-Link" title={`${title}\n${facts}`} disabled={!onOpen} onClick={onOpen}>
        <span class="bf-Item-title">
          <span class="bf-Clipped">{title}</span>
          {mark}
        </span>
        <span class="bf-Item-facts bf-Clipped">{facts}</span>
      </button>
      {children}
    </li>
  );
}
