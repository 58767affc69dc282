import { useState } from "preact/hooks";

import type { BranchRef, RequestInfo } from "../api/types";
import { BranchName } from "./Badge";
import { Icon } from "./Icon";
import { SubmitForm } from "./request/SubmitForm";
import { RequestView } from "./RequestView";

/** The Submit form, which gives way to the request that it makes. */
export function SubmitView({ on }: { on: BranchRef }) {
  const [request, setRequest] = useState<RequestInfo>();
  return request ? (
    <RequestView request={request} />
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
