import { useState } from "preact/hooks";

import type { Client } from "../api/client";
import type { BranchRef, RequestInfo } from "../api/types";
import { BranchName } from "./Badge";
import { Button } from "./controls/Button";
import { Icon } from "./Icon";
import { SubmitForm } from "./request/SubmitForm";
import { isOpen } from "./request/useRequest";
import { RequestView } from "./RequestView";

export interface Submission {
  readonly on: BranchRef;
  /** The branch's open request, if it has one. */
  readonly open?: RequestInfo;
}

export async function openSubmission(client: Client, { on }: { on: BranchRef }): Promise<Submission> {
  const requests = await client.call("request.list", { dataflow: on.dataflow });
  const found = requests.find(
    (each) => isOpen(each) && each.source.toLowerCase() === on.branch.toLowerCase(),
  );
  // The panel also loads when the page does, which is nobody's looking.
  return { on, open: found && (await client.call("request.show", { id: found.id, glance: true })) };
}

/** The branch's open request, or else the Submit form, which gives way to the request that it makes. */
export function SubmitView({ on, open }: Submission) {
  const [request, setRequest] = useState(open);
  return request ? (
    <>
      {request === open && (
        <div class="bf-View bf-Submitted">
          <span>{on.branch} has been submitted already. Its request includes whatever you save on it.</span>
          <Button onClick={() => setRequest(undefined)}>Submit into another branch</Button>
        </div>
      )}
      <RequestView request={request} />
    </>
  ) : (
    <section class="bf-View" aria-label={`Submit ${on.branch}`}>
      <header class="bf-Header">
        <Icon name="request" />
        <span class="bf-Header-title">New request</span>
        <span class="bf-Header-end">
          <span class="bf-Origin">
            {on.dataflow} from <BranchName name={on.branch} />
          </span>
        </span>
      </header>
      <SubmitForm on={on} onSubmitted={setRequest} />
    </section>
  );
}
