import { createContext } from "preact";
import { useContext } from "preact/hooks";

import type { BranchRef } from "../api/types";
import type { Address } from "./screens";

/** How a view leads to another. */
export interface Navigation {
  readonly open: (address: Address) => void;
  /** Puts a cell in a notebook that is on that branch. False if the host cannot. */
  readonly openCell: (on: BranchRef, source: string) => boolean;
}

export const NavigationContext = createContext<Navigation | null>(null);

export function useNavigation(): Navigation {
  const navigation = useContext(NavigationContext);
  if (!navigation) {
    throw new Error("A view that opens another needs a NavigationContext around it.");
  }
  return navigation;
}
