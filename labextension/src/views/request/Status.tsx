import type { RequestStatus, RequestSummary } from "../../api/types";
import { Badge, type Tone } from "../Badge";

const TONES: Record<RequestStatus, Tone> = {
  open: "info",
  conflict: "warning",
  approved: "success",
  rejected: "error",
  closed: "neutral",
};

export function Status({ request: { status, reverted_by } }: { request: RequestSummary }) {
  return reverted_by === null ? (
    <Badge tone={TONES[status]}>{status}</Badge>
  ) : (
    <Badge tone="warning">reverted</Badge>
  );
}
