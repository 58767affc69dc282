/** A cell may cut a value of this many characters short, so it also gets a tooltip. */
const LONG_VALUE = 24;

export function Cell(props: { value: string | null; numeric?: boolean; mark?: "before" | "after" }) {
  const { value, numeric, mark } = props;
  const long = value !== null && value.length > LONG_VALUE;
  return (
    <td data-numeric={numeric} data-mark={mark} data-long={long} title={long ? value : undefined}>
      {value?.replace(/\r?\n/g, "↵") ?? <span class="bf-Null">null</span>}
    </td>
  );
}
