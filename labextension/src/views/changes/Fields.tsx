import type { FieldChange } from "../../api/types";

interface Row extends FieldChange {
  /** What the second value does. */
  readonly meaning?: string;
}

/** Settings or variables, each with its two values. `heads` name the three columns. */
export function Fields(props: { fields: readonly Row[]; heads: readonly [string, string, string] }) {
  const value = (text: string | null, mark: string, meaning?: string) => (
    <td>
      {text === null ? <span class="bf-Muted">none</span> : <span data-mark={mark}>{text}</span>}
      {meaning && <div class="bf-Muted">{meaning}</div>}
    </td>
  );
  return props.fields.length === 0 ? null : (
    <table class="bf-Table">
      <thead>
        <tr>
          {props.heads.map((head) => (
            <th scope="col">{head}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.fields.map(({ field, before, after, meaning }) => (
          <tr>
            <th scope="row">{field}</th>
            {value(before, "before")}
            {value(after, "after", meaning)}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
