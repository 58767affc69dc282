import type { ComponentChildren } from "preact";

/** A titled part of a screen. `end` stands opposite the title. */
export function Section(props: {
  title: string;
  facts?: string;
  end?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="bf-Section" aria-label={props.title}>
      <div class="bf-Section-head">
        <span role="heading" aria-level={3}>
          {props.title}
        </span>
        <span class="bf-Muted">{props.facts}</span>
        <span class="bf-Header-end">{props.end}</span>
      </div>
      {props.children}
    </section>
  );
}
