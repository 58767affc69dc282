/** The four kinds of code that a branch has beside its transformations. */

import type { Client } from "../../api/client";
import { CHECK_OPTIONS, TEST_OPTIONS, type Option } from "../../api/options";
import type { BranchRef, CodeInfo, Saved } from "../../api/types";
import type { IconName } from "../Icon";

export type SharedKind = "test" | "check" | "macro" | "module";

/** A text with the values of its kind's options, as an operation takes them. */
export interface Edit {
  readonly code: string;
}

interface Kind {
  readonly icon: IconName;
  readonly language: "sql" | "python" | "yaml";
  readonly what: string;
  readonly options: readonly Option[];
  /** The names among which its `on` option chooses. */
  readonly guards?: "datasets" | "transformations";
  example(name: string): string;
  facts(info: CodeInfo): string;
  /** The screen follows the saved text and warns of a change, so an earlier text is meant. */
  save(client: Client, at: { on: BranchRef; name: string; overwrite: true }, edit: Edit): Promise<Saved>;
}

const users = (verb: string) => (info: CodeInfo) =>
  `${verb} by ${info.used_by.length > 0 ? info.used_by.join(", ") : "nothing"}`;

export const KINDS: Record<SharedKind, Kind> = {
  test: {
    icon: "test",
    language: "yaml",
    what: "A test gives a step fixed rows, and says which to expect.",
    options: TEST_OPTIONS,
    guards: "transformations",
    example: () => "given:\n  an_input:\n    - {id: 1, amount: 20}\nexpect:\n  - {id: 1}",
    facts: ({ used_by }) => `of ${used_by.join()}`,
    save: (client, at, edit) => client.call("test.save", { ...at, edit }),
  },
  check: {
    icon: "check",
    language: "sql",
    what: "A check is a query that must return no rows before a dataset is published.",
    options: CHECK_OPTIONS,
    guards: "datasets",
    example: () => "from a_dataset where a_column < 0",
    facts: ({ used_by, options }) => `on ${used_by.join()}${options.warn ? " · warns only" : ""}`,
    save: (client, at, edit) => client.call("check.save", { ...at, edit }),
  },
  macro: {
    icon: "macro",
    language: "sql",
    what: "A macro is SQL that queries, steps and checks call by its name.",
    options: [],
    example: (name) => `create macro ${name}(cents) as cents / 100`,
    facts: users("called"),
    save: (client, at, { code }) => client.call("macro.save", { ...at, code }),
  },
  module: {
    icon: "code",
    language: "python",
    what: "A module is Python that transformations import by its name.",
    options: [],
    example: () => "def cleaned(frame):\n    return frame.dropna()",
    facts: users("imported"),
    save: (client, at, { code }) => client.call("module.save", { ...at, code }),
  },
};

export function iconOf(kind: string): IconName | undefined {
  return kind in KINDS ? KINDS[kind as SharedKind].icon : undefined;
}

export function removalOf(kind: SharedKind, { branch }: BranchRef): string {
  return `The ${kind} is removed from ${branch}. Restoring an earlier version brings it back.`;
}
