import { useState } from "preact/hooks";

import type { RequestInfo, RequestSummary } from "../../api/types";
import { useClient } from "../useCall";
import { useRefresh, type Refresher } from "../useRefresh";

export function isOpen({ status }: RequestSummary): boolean {
  return status === "open" || status === "conflict";
}

/** What the approver reads. Resolving a conflict can change it and leave `identity` as it was. */
function proposalOf({ identity, changes, promoted, conflicts }: RequestInfo): string {
  return JSON.stringify([identity, changes, promoted, conflicts.map((conflict) => conflict.basis)]);
}

interface State {
  readonly request: RequestInfo;
  /** The identity that this user has knowingly had before them. */
  readonly seen: string;
  /** Whether the service has a newer proposal than the one on the screen. */
  readonly superseded: boolean;
}

function knowing(request: RequestInfo): State {
  return { request, seen: request.identity, superseded: false };
}

/** The approver keeps the proposal that they are reading until they ask for the new one. */
function refreshed(state: State, newer: RequestInfo): State {
  if (!newer.rights.approve) {
    // `seen` stays, since they may be named its approver later.
    return { ...state, request: newer, superseded: false };
  }
  if (proposalOf(newer) === proposalOf(state.request)) {
    return { ...state, request: newer, superseded: false };
  }
  const { comments, run, rehearsal } = newer;
  return { ...state, request: { ...state.request, comments, run, rehearsal }, superseded: true };
}

export interface FollowedRequest {
  readonly request: RequestInfo;
  /** Whether the proposal has changed behind the approver's back. */
  readonly changed: boolean;
  /** Shows the outcome of something that this user did to the proposal. */
  readonly show: (request: RequestInfo) => void;
  readonly refresher: Refresher;
}

/** A request that follows the service by glances, which never count as its approver's looking at it. */
export function useRequest(first: RequestInfo, seenBefore?: string): FollowedRequest {
  const client = useClient();
  const [{ request, seen, superseded }, setState] = useState({
    ...knowing(first),
    seen: seenBefore ?? first.identity,
  });
  const refresher = useRefresh({
    // An approved request may yet be reverted.
    follow: isOpen(request) || request.rights.revert,
    load: () => client.call("request.show", { id: request.id, glance: true }),
    onLoad: (newer) => setState((before) => refreshed(before, newer)),
  });
  return {
    request,
    changed: superseded || (request.rights.approve && seen !== request.identity),
    show(outcome) {
      refresher.overtake();
      setState(knowing(outcome));
    },
    refresher,
  };
}
