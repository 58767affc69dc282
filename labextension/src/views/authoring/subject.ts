import type { Client } from "../../api/client";
import { TRANSFORM_OPTIONS } from "../../api/options";
import type { BranchInfo, BranchRef, Language, LowCodeStep, TransformationInfo } from "../../api/types";
import { presentName } from "../renames";

export const LANGUAGE = TRANSFORM_OPTIONS.filter((option) => option.name === "language");
export const LANGUAGES = LANGUAGE[0]?.choice_labels as Record<Language, string>;

export interface SubjectAddress {
  readonly on: BranchRef;
  readonly name: string;
  /** What to write it in, if there is no such transformation yet. */
  readonly language?: Language;
}

/** A transformation that is open for editing. */
export interface Subject extends Required<SubjectAddress> {
  readonly branch: BranchInfo;
  /** Null until it is first saved. */
  readonly saved: TransformationInfo | null;
  readonly steps: readonly LowCodeStep[];
}

export async function openSubject(client: Client, at: SubjectAddress): Promise<Subject> {
  const { on, name } = at;
  const [branch, names] = await Promise.all([
    client.call("branch.get", { on }),
    client.call("names", { on }),
  ]);
  const exists = names.transformations.some((each) => each.toLowerCase() === name.toLowerCase());
  const saved = exists ? await client.call("transformation.get", { on, name }) : null;
  const language = saved?.language ?? at.language ?? "sql";
  const steps = language === "steps" ? (await client.call("steps.open", { on, name })).steps : [];
  return { on, name, language, branch, saved, steps };
}

/** The same for one that has been saved, and may have been renamed since. */
export async function followSubject(client: Client, at: SubjectAddress): Promise<Subject> {
  const subject = await openSubject(client, at);
  const name = !subject.saved && (await presentName(client, at.on, at.name));
  return name ? openSubject(client, { ...at, name }) : subject;
}
