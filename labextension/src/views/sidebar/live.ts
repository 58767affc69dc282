import { createContext } from "preact";
import { useCallback, useContext, useEffect, useState } from "preact/hooks";

import type { Args, Client, Result, Route } from "../../api/client";
import { EventFeed } from "../../api/EventFeed";
import type { Problem } from "../../api/types";
import { useAnswer, useClient, type Answer } from "../useCall";
import { useInView } from "../useInView";

/** Grows whenever something has happened in the project. */
export const RevisionContext = createContext(0);

export function useRevision(client: Client): {
  ref: (element: Element | null) => void;
  revision: number;
  lost: Problem | undefined;
  advance: () => void;
} {
  const [inView, ref] = useInView();
  const [revision, setRevision] = useState(0);
  const [lost, setLost] = useState<Problem>();
  const advance = useCallback(() => setRevision((last) => last + 1), []);
  useEffect(() => {
    if (inView) {
      return EventFeed.of(client).listen({
        onEvents(events) {
          setLost(undefined);
          if (events?.length !== 0) {
            advance();
          }
        },
        onProblem: setLost,
      });
    }
  }, [client, inView, advance]);
  return { ref, revision, lost, advance };
}

/** Reads from the service, again whenever something has happened. */
export function useLive<R extends Route>(route: R, args: Args<R>): Answer<Result<R>> {
  const client = useClient();
  return useAnswer(`${useContext(RevisionContext)} ${JSON.stringify(args)}`, () => client.call(route, args));
}
