/** The tabs that list what has happened, each entry leading to its screen. */

import { useState } from "preact/hooks";

import type { BranchRef, RequestSummary } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { capitalized, duration, when } from "../format";
import { useNavigation } from "../navigation";
import { Status } from "../request/Status";
import { STATUSES } from "../run/looks";
import { Item, Listing } from "./Listing";
import { useLive } from "../live";

const PAGE = 25;

function Older({
  shown = 0,
  limit,
  onMore,
}: {
  shown?: number;
  limit: number;
  onMore: (limit: number) => void;
}) {
  return shown < limit ? null : (
    <div class="bf-Actions">
      <Button onClick={() => onMore(limit + PAGE)}>Show older ones</Button>
    </div>
  );
}

export function Versions({ on }: { on: BranchRef }) {
  const { open } = useNavigation();
  const [limit, setLimit] = useState(PAGE);
  const versions = useLive("version.list", { on, limit });
  return (
    <>
      <Listing answer={versions} empty="Saving a transformation makes the first version.">
        {({ number, message, author, created }) => (
          <Item
            key={number}
            title={`${number}. ${message}`}
            facts={`${author} · ${when(created)}`}
            onOpen={() => open({ view: "version", at: { on, number } })}
          />
        )}
      </Listing>
      <Older shown={versions.result?.length} limit={limit} onMore={setLimit} />
    </>
  );
}

export function Executions({ on }: { on: BranchRef }) {
  const { open } = useNavigation();
  const [limit, setLimit] = useState(PAGE);
  const runs = useLive("run.list", { on, limit });
  return (
    <>
      <Listing answer={runs} empty={`Nothing has run on ${on.branch} yet. Start a run from the graph.`}>
        {({ id, kind, status, user, created, seconds }) => (
          <Item
            key={id}
            title={`${capitalized(kind)} ${id}`}
            mark={<Badge tone={STATUSES[status].tone}>{status}</Badge>}
            facts={[user, when(created), seconds !== null && duration(seconds)].filter(Boolean).join(" · ")}
            onOpen={() => open({ view: "run", at: { id } })}
          />
        )}
      </Listing>
      <Older shown={runs.result?.length} limit={limit} onMore={setLimit} />
    </>
  );
}

export function RequestItem({ request }: { request: RequestSummary }) {
  const { id, title, author, source, target } = request;
  const { open } = useNavigation();
  return (
    <Item
      title={title}
      mark={<Status request={request} />}
      facts={`${id} · ${author} · ${source} → ${target}`}
      onOpen={() => open({ view: "request", at: { id } })}
    />
  );
}

export function Requests({ on }: { on: BranchRef }) {
  return (
    <Listing
      answer={useLive("request.list", { dataflow: on.dataflow })}
      empty="No requests yet. Change something on a branch, then submit it."
    >
      {(request) => <RequestItem key={request.id} request={request} />}
    </Listing>
  );
}
