import { useEffect, useMemo, useState } from "preact/hooks";

import { problemOf, type Client } from "../../api/client";
import type { ColumnProfile, Problem } from "../../api/types";
import { useClient } from "../useCall";
import { useInView } from "../useInView";

/** Columns come into view together, and those that only scroll past need no profile. */
const GATHER_MS = 120;
const COLUMNS_PER_CALL = 8;

interface Outcome {
  readonly profile?: ColumnProfile;
  readonly problem?: Problem;
}

/** The profiles of one set of rows. Each reads a whole column, so it is fetched once, and one call at a time. */
export class Profiles {
  private readonly known = new Map<string, Outcome>();
  private readonly waiting = new Map<(outcome: Outcome) => void, string>();
  private fetching = false;

  constructor(
    private readonly client: Client,
    private readonly token: string,
    private readonly beside?: string,
  ) {}

  /** Returns the function that withdraws the wish. */
  want(column: string, onOutcome: (outcome: Outcome) => void): () => void {
    this.waiting.set(onOutcome, column);
    this.deliver();
    void this.fetch();
    return () => this.waiting.delete(onOutcome);
  }

  private deliver(): void {
    for (const [onOutcome, column] of this.waiting) {
      const outcome = this.known.get(column);
      if (outcome) {
        this.waiting.delete(onOutcome);
        onOutcome(outcome);
      }
    }
  }

  private async fetch(): Promise<void> {
    if (this.fetching) {
      return;
    }
    this.fetching = true;
    await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    while (this.waiting.size > 0) {
      const columns = [...new Set(this.waiting.values())].slice(0, COLUMNS_PER_CALL);
      try {
        const found = await this.client.call("rows.profile", {
          token: this.token,
          beside: this.beside,
          columns,
        });
        columns.forEach((column, index) => this.known.set(column, { profile: found[index] }));
        this.deliver();
      } catch (error) {
        columns.forEach((column) => this.known.set(column, { problem: problemOf(error) }));
        this.deliver();
        // Whoever looks at these columns next tries again.
        columns.forEach((column) => this.known.delete(column));
      }
    }
    this.fetching = false;
  }
}

export function useProfiles(token: string | undefined, beside?: string): Profiles | undefined {
  const client = useClient();
  return useMemo(() => (token ? new Profiles(client, token, beside) : undefined), [client, token, beside]);
}

/** A column's profile, which is asked for when the element that has `ref` comes into view. */
export function useProfile(profiles: Profiles, column: string) {
  const [inView, ref] = useInView();
  const [settled, setSettled] = useState<{ of: Profiles; outcome: Outcome }>();
  useEffect(() => {
    if (inView) {
      return profiles.want(column, (outcome) => setSettled({ of: profiles, outcome }));
    }
  }, [profiles, column, inView]);
  return { ref, ...(settled?.of === profiles ? settled.outcome : {}) };
}
