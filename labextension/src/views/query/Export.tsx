import { useState } from "preact/hooks";

import { problemOf, type Client } from "../../api/client";
import type { Exported, Problem, RowSet } from "../../api/types";
import { Button } from "../controls/Button";
import { counted } from "../format";
import { Notice, ProblemNotice, Prose } from "../Notice";
import { useAbort } from "./useAbort";

const FORMATS = { csv: "CSV", xlsx: "Excel", parquet: "Parquet" };
/** A browser may begin to read the file some time after the click. */
const FILE_KEPT_MS = 60_000;

interface Props {
  readonly rows: RowSet;
  /** Of the file, less its ending. */
  readonly name: string;
  readonly disabled: boolean;
  readonly download: NonNullable<Client["download"]>;
}

/** Downloads all of a query's rows, and says what the format could not hold. */
export function Export({ rows, name, disabled, download }: Props) {
  const calls = useAbort();
  const [state, setState] = useState<{ filename: string; done?: Exported; problem?: Problem }>();
  const busy = state && !state.done && !state.problem;
  const start = (filename: string) => {
    const signal = calls.next();
    setState({ filename });
    download({ token: rows.token, filename }, signal).then(
      ({ result, file }) => {
        offer(file, filename);
        setState({ filename, done: result });
      },
      (error: unknown) => signal.aborted || setState({ filename, problem: problemOf(error) }),
    );
  };
  const cancel = () => {
    calls.abort();
    setState(undefined);
  };
  return (
    <>
      <span class="bf-Sql-export" role="group" aria-label="Export">
        {busy ? `Exporting ${state.filename}…` : "Export"}
        {busy ? (
          <Button look="plain" onClick={cancel}>
            Cancel the export
          </Button>
        ) : (
          Object.entries(FORMATS).map(([ending, format]) => (
            <Button look="plain" disabled={disabled} onClick={() => start(`${name}.${ending}`)}>
              {format}
            </Button>
          ))
        )}
      </span>
      {state?.problem && <ProblemNotice problem={state.problem} />}
      {state?.done && (
        <Notice tone={state.done.notes.length > 0 ? "warning" : "success"}>
          <div>
            Exported the query's {counted(state.done.rows, "row")} as {state.filename}.{" "}
            <Prose text={state.done.notes.join(" ")} />
          </div>
        </Notice>
      )}
    </>
  );
}

function offer(file: Blob, filename: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), FILE_KEPT_MS);
}
