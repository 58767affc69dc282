import type { FieldChange } from "../../api/types";

/** Settings or variables, each with its two values. `heads` name the three columns. */
export function Fields(props: { fields: readonly FieldChange[]; heads: readonly [string, string, string] }) {
  const value = (text: string | null, mark: string) => (
    <td>{text === null ? <span class="bf-Muted">none</span> : <span data-mark={mark}>{text}</span>}</td>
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
        {props.fields.map(({ field, before, after }) => (
          <tr>
            <th scope="row">{field}</th>
            {value(before, "before")}
            {value(after, "after")}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
