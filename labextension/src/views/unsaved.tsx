/** The one guard for unsaved work. Forms say what they hold, and whatever would remove them asks first. */

import { createContext, render } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";

import { Question } from "./controls/Question";
import { useLatest } from "./useLatest";

interface Work {
  isUnsaved(): boolean;
  /** Left out where it goes with its form. */
  discard?(): void;
}

/** The unsaved work in one part of the page, which includes that of the parts within it. */
export class Unsaved implements Work {
  private readonly works = new Map<unknown, Work>();

  /** Returns the function that lets go of it. */
  hold(work: Work, key: unknown = work): () => void {
    this.works.set(key, work);
    return () => this.works.delete(key);
  }

  isUnsaved(): boolean {
    return [...this.works.values()].some((work) => work.isUnsaved());
  }

  discard(): void {
    this.works.forEach((work) => work.discard?.());
  }

  /** Does `proceed` at once if that loses nothing, and otherwise once the user has agreed. */
  guard(where: string, proceed: () => void): void {
    if (this.isUnsaved()) {
      ask(where, () => {
        this.discard();
        proceed();
      });
    } else {
      proceed();
    }
  }
}

/** Leaving or reloading the page is guarded by the browser's own question. */
export const PAGE = new Unsaved();
window.addEventListener("beforeunload", (event) => PAGE.isUnsaved() && event.preventDefault());

export const UnsavedContext = createContext(PAGE);

/** Declares that a form holds something which the service has not been given. */
export function useUnsaved(isUnsaved: () => boolean): void {
  const part = useContext(UnsavedContext);
  const latest = useLatest(isUnsaved);
  useLayoutEffect(() => part.hold({ isUnsaved: () => latest.current() }), [part, latest]);
}

/** For a view that can remove the forms within it. It gives this to them as their `UnsavedContext`. */
export function useUnsavedPart(): Unsaved {
  const whole = useContext(UnsavedContext);
  const [part] = useState(() => new Unsaved());
  useLayoutEffect(() => whole.hold(part), [whole, part]);
  return part;
}

function ask(where: string, onConfirm: () => void): void {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const title = "Discard what you have not saved?";
  dialog.className = "bf-View bf-Dialog";
  dialog.addEventListener("close", () => {
    render(null, dialog);
    dialog.remove();
  });
  const confirm = {
    label: "Discard it",
    onConfirm() {
      dialog.close();
      onConfirm();
    },
  };
  dialog.showModal();
  render(
    <Question title={title} tone="error" confirm={confirm} onClose={() => dialog.close()}>
      {where} has changes that are not saved.
    </Question>,
    dialog,
  );
}
