import { Icon } from "../Icon";
import { Button } from "./Button";
import { OWN_KEYS } from "./Form";

interface Props {
  readonly chosen: readonly string[];
  readonly onChange: (chosen: readonly string[]) => void;
}

/** Words that can each be taken away. */
export function Chips({ chosen, onChange }: Props) {
  return (
    <>
      {chosen.map((word) => (
        <span key={word} class="bf-Chip">
          <span>{word}</span>
          <Button
            look="plain"
            label={`Remove ${word}`}
            onClick={() => onChange(chosen.filter((one) => one !== word))}
          >
            <Icon name="close" />
          </Button>
        </span>
      ))}
    </>
  );
}

/** Chooses the columns that identify a row. */
export function KeyPicker({ columns, chosen, onChange }: Props & { columns: readonly string[] }) {
  const others = columns.filter((column) => !chosen.includes(column));
  return (
    <span class="bf-Chips" {...OWN_KEYS}>
      <Chips chosen={chosen} onChange={onChange} />
      <select
        class="bf-Input"
        aria-label="Add a key column"
        value=""
        onChange={({ currentTarget }) => {
          onChange([...chosen, currentTarget.value]);
          currentTarget.value = "";
        }}
      >
        <option value="" disabled>
          {chosen.length > 0 ? "Add a column…" : "Choose a key…"}
        </option>
        {others.map((column) => (
          <option key={column} value={column}>
            {column}
          </option>
        ))}
      </select>
    </span>
  );
}
