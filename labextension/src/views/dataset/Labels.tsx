import { Button } from "../controls/Button";
import { Chips } from "../controls/Chips";
import { useLive } from "../live";

const SUGGESTIONS = 8;

interface Props {
  readonly chosen: readonly string[];
  /** The label that is being typed. */
  readonly typed: string;
  readonly onChange: (chosen: readonly string[], typed: string) => void;
}

export function withLabel(labels: readonly string[], label: string): readonly string[] {
  return [...new Set([...labels, label.trim()])].filter(Boolean);
}

/** Free labels, with the project's most used ones as suggestions. */
export function Labels({ chosen, typed, onChange }: Props) {
  const { result: used = [] } = useLive("label.list", {});
  const suggestions = used
    .filter(({ name }) => !chosen.includes(name) && name.toLowerCase().includes(typed.trim().toLowerCase()))
    .sort((one, other) => other.datasets.length - one.datasets.length)
    .slice(0, SUGGESTIONS);
  return (
    <>
      <span class="bf-Chips">
        <Chips chosen={chosen} onChange={(fewer) => onChange(fewer, typed)} />
        <input
          class="bf-Input"
          aria-label="Add a label"
          placeholder="Add a label"
          autocomplete="off"
          value={typed}
          onInput={({ currentTarget }) => onChange(chosen, currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && typed && !event.isComposing) {
              event.preventDefault();
              onChange(withLabel(chosen, typed), "");
            }
          }}
        />
      </span>
      {suggestions.length > 0 && (
        <span class="bf-Chips bf-Field-help" role="group" aria-label="Labels in use">
          In use:
          {suggestions.map(({ name, datasets }) => (
            <Button
              key={name}
              look="plain"
              title={datasets.join(", ")}
              onClick={() => onChange(withLabel(chosen, name), "")}
            >
              + {name}
            </Button>
          ))}
        </span>
      )}
    </>
  );
}
