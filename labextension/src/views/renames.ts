/** How a screen follows its dataset to a new name. */

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";

import { problemOf, type Client } from "../api/client";
import type { BranchRef } from "../api/types";
import { moveDraft } from "./useDraft";

/** Tells the host what its screen's dataset is called. */
export const NamedContext = createContext<((name: string) => void) | undefined>(undefined);

/** What became of a name that no dataset of the branch has any more, if that is certain. */
export async function presentName(client: Client, on: BranchRef, name: string): Promise<string | undefined> {
  const { renamed } = await client.call("names", { on });
  const found = renamed.filter(([old]) => old.toLowerCase() === name.toLowerCase());
  return found.length === 1 ? found[0]?.[1] : undefined;
}

/** Loads a dataset by its name or, if that is gone, by the one that it has now. */
export async function following<T>(
  client: Client,
  { on, name }: { on: BranchRef; name: string },
  load: (name: string) => Promise<T>,
): Promise<T> {
  try {
    return await load(name);
  } catch (error) {
    const now =
      problemOf(error).kind === "NotFound" && (await presentName(client, on, name).catch(() => undefined));
    if (!now) {
      throw error;
    }
    return load(now);
  }
}

/** Tells the host each name that a view's dataset has. */
export function useNamed(name: string): void {
  const tell = useContext(NamedContext);
  useLayoutEffect(() => tell?.(name), [tell, name]);
}

/** The same, and takes the dataset's drafts of these kinds along. */
export function useName({ dataflow, branch }: BranchRef, name: string, ...drafts: readonly string[]): void {
  useNamed(name);
  const last = useRef(name);
  useLayoutEffect(() => {
    for (const kind of last.current === name ? [] : drafts) {
      moveDraft([kind, dataflow, branch, last.current], [kind, dataflow, branch, name]);
    }
    last.current = name;
  });
}
