import type { RequestInfo } from "../../api/types";
import { counted } from "../format";
import { Notice } from "../Notice";

/** What a merge does that its list of changes would not make plain. */
export function Consequences({ request }: { request: RequestInfo }) {
  const { source, target, undone, staying, returning } = request;
  const sentences = [
    ...undone.map(
      ({ request, title, author, names }) =>
        `It undoes work of request ${request} (${title}, by ${author}) in ${names.join(", ")}.`,
    ),
    ...staying.map(
      ({ dataset, row_count }) =>
        `${dataset} keeps the ${row_count === null ? "changes that batches have made" : `${counted(row_count, "row")} appended`} since that request was merged.`,
    ),
    ...returning.map(
      ({ dataset, column }) =>
        `The column ${column} of ${dataset} was deleted on ${source}. If the code still produces it, approval brings it back${target === "main" ? ", for good" : ""}.`,
    ),
  ];
  return sentences.length === 0 ? null : (
    <Notice tone="warning">
      {sentences.map((sentence) => (
        <div key={sentence}>{sentence}</div>
      ))}
    </Notice>
  );
}
