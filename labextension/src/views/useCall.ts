import { createContext } from "preact";
import { useCallback, useContext, useEffect, useState } from "preact/hooks";

import { problemOf, type Args, type Client, type Result, type Route } from "../api/client";
import type { Problem } from "../api/types";
import { useLatest } from "./useLatest";
import { useRecovery } from "./useRecovery";

export const ClientContext = createContext<Client | null>(null);

export function useClient(): Client {
  const client = useContext(ClientContext);
  if (!client) {
    throw new Error("A view needs a ClientContext around it.");
  }
  return client;
}

export interface Answer<T> {
  /** The latest result. It stays while the next one loads, so that the screen does not blink. */
  readonly result: T | undefined;
  readonly problem: Problem | undefined;
  readonly loading: boolean;
  readonly retry: () => void;
}

/** What `ask` gives, asked again whenever `question` changes. An answer that was overtaken is dropped. */
export function useAnswer<T>(question: string, ask: () => Promise<T>): Answer<T> {
  const [attempt, setAttempt] = useState(0);
  const [settled, setSettled] = useState<{ turn: string; result?: T; problem?: Problem }>();
  const latest = useLatest(ask);
  const turn = `${attempt} ${question}`;

  useEffect(() => {
    let wanted = true;
    latest.current().then(
      (result) => wanted && setSettled({ turn, result }),
      (error: unknown) => wanted && setSettled({ turn, problem: problemOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [latest, turn]);

  const retry = useCallback(() => setAttempt((count) => count + 1), []);
  const loading = settled?.turn !== turn;
  useRecovery(useClient(), loading ? undefined : settled.problem, retry);
  return {
    result: settled?.result,
    problem: loading ? undefined : settled.problem,
    loading,
    retry,
  };
}

/** Reads from the service, again whenever `args` change. */
export function useCall<R extends Route>(route: R, args: Args<R>): Answer<Result<R>> {
  const client = useClient();
  return useAnswer(`${route} ${JSON.stringify(args)}`, () => client.call(route, args));
}
