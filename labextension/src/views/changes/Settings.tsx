import { CHECK_OPTIONS, TRANSFORM_OPTIONS } from "../../api/options";
import type { FieldChange, Mode } from "../../api/types";
import { capitalized } from "../format";
import { MODES } from "../options/modes";
import { Fields } from "./Fields";

/** What a setting's new value does, where its name would not say. */
function meaningOf({ field, after }: FieldChange): string | undefined {
  switch (field) {
    case "mode":
      return MODES[after as Mode];
    case "latest-by":
      return after === null
        ? "Of a key's rows, that of the later batch is the newer."
        : `Of a key's rows, that with the greater ${after} is the newer.`;
    case "deleted-when":
      return after === null ? "No row deletes its key." : `A row in which ${after} is true deletes its key.`;
    case "close-missing":
      return `A key that a batch lacks ${after === "yes" ? "is ended" : "stays current"}.`;
    case "warn":
      return after === "yes" ? "A failure is reported, and stops nothing." : "A failure stops the run.";
    case "partition-by":
      return "It changes how the rows are stored and refreshed, and none of their values.";
    default:
      return undefined;
  }
}

function labelOf(field: string): string {
  return (
    [...TRANSFORM_OPTIONS, ...CHECK_OPTIONS].find(({ flags }) => flags.includes(`--${field}`))?.label ??
    capitalized(field)
  );
}

/** Changes of a definition's settings, named as their fields are in the forms. */
export function Settings(props: { fields: readonly FieldChange[]; heads: readonly [string, string] }) {
  return (
    <Fields
      heads={["Setting", ...props.heads]}
      fields={props.fields.map((each) => ({ ...each, field: labelOf(each.field), meaning: meaningOf(each) }))}
    />
  );
}
