import { createContext } from "preact";
import { useCallback, useContext, useEffect, useState } from "preact/hooks";

import { problemOf, type Args, type Client, type Result, type Route } from "../api/client";
import type { Problem } from "../api/types";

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

/** Reads from the service, again whenever `args` change. An answer that was overtaken is dropped. */
export function useCall<R extends Route>(route: R, args: Args<R>): Answer<Result<R>> {
  const client = useClient();
  const [attempt, setAttempt] = useState(0);
  const [settled, setSettled] = useState<{ question: string; result?: Result<R>; problem?: Problem }>();
  const text = JSON.stringify(args);
  const question = `${attempt} ${route} ${text}`;

  useEffect(() => {
    let wanted = true;
    client.call(route, JSON.parse(text) as Args<R>).then(
      (result) => wanted && setSettled({ question, result }),
      (error: unknown) => wanted && setSettled({ question, problem: problemOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [client, route, text, question]);

  const retry = useCallback(() => setAttempt((count) => count + 1), []);
  const loading = settled?.question !== question;
  return {
    result: settled?.result,
    problem: loading ? undefined : settled.problem,
    loading,
    retry,
  };
}
