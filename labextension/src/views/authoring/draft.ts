import type { Language, LowCodeStep } from "../../api/types";
import type { Erasure } from "../correcting/ErasureFields";
import type { Values } from "../options/values";
import type { Subject } from "./subject";

/** Only what the author has touched. The rest follows what is saved, so saving leaves it as it is. */
export interface Draft {
  readonly code?: string;
  readonly steps?: readonly LowCodeStep[];
  readonly options?: Values;
  /** Given if saving is to rebuild the dataset. */
  readonly rebuild?: Erasure;
  /** What was saved when each of those was first touched. */
  readonly base: Readonly<Record<string, string>>;
}

export type Change = Omit<Draft, "base">;

/** What is saved of each part that a change touches. */
function savedParts({ saved }: Subject, { code, steps, options }: Change): Record<string, string> {
  const parts = Object.keys(options ?? {}).map((name): [string, string] => [
    name,
    JSON.stringify(saved?.options[name] ?? null),
  ]);
  return Object.fromEntries((code ?? steps) === undefined ? parts : [...parts, ["code", saved?.code ?? ""]]);
}

export function optionsOf(subject: Subject, draft?: Draft): Values & { language: Language } {
  return { language: subject.language, ...subject.saved?.options, ...draft?.options };
}

export function codeOf({ saved }: Subject, draft?: Draft): string {
  // Low-code that becomes code starts from the SQL that it compiles to.
  return draft?.code ?? saved?.sql ?? saved?.code ?? "";
}

export function changed(subject: Subject, draft: Draft | undefined, change: Change): Draft {
  // A text stays in the language that it was typed in, whatever is saved meanwhile.
  const options = { language: optionsOf(subject, draft).language, ...draft?.options };
  const next = { ...draft, ...(change.options ? {} : { options }), ...change };
  return { ...next, base: { ...savedParts(subject, next), ...draft?.base } };
}

/** The same draft, as if it had been begun on what is saved now. */
export function rebased(subject: Subject, draft: Draft): Draft {
  return { ...draft, rebuild: undefined, base: savedParts(subject, draft) };
}

export function isOvertaken(subject: Subject, draft: Draft): boolean {
  return Object.entries(savedParts(subject, draft)).some(([part, now]) => draft.base[part] !== now);
}
