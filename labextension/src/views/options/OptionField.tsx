import type { Option } from "../../api/options";
import { Checkbox, Field, TextField } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import type { Pair, Value } from "./values";

interface Props {
  readonly option: Option;
  readonly value: Value | undefined;
  /** Why a choice can no longer be changed. */
  readonly locked?: string;
  readonly onChange: (value: Value) => void;
}

/** The control that suits an option's kind. One that is always in view has its help as a tooltip. */
export function OptionField({ option, value, locked, onChange }: Props) {
  const { kind, label, placeholder } = option;
  const sentence = `${option.help.charAt(0).toUpperCase()}${option.help.slice(1).replaceAll("`", "")}.`;
  const help = option.group ? sentence : undefined;
  switch (kind) {
    case "switch":
      return (
        <div class="bf-Field bf-Option-switch" title={sentence}>
          <Checkbox checked={value === true} onChange={onChange}>
            {label}
          </Checkbox>
          {help && <span class="bf-Field-help">{help}</span>}
        </div>
      );
    case "variant":
    case "choice":
      return (
        <Field label={label} help={help}>
          <select
            class="bf-Input"
            aria-label={label}
            title={locked ?? sentence}
            disabled={locked !== undefined}
            value={(value ?? "") as string}
            onChange={({ currentTarget }) => onChange(currentTarget.value)}
          >
            {kind === "choice" && <option value="">{placeholder}</option>}
            {option.choices.map((choice) => (
              <option key={choice} value={choice}>
                {option.choice_labels[choice] ?? choice}
              </option>
            ))}
          </select>
        </Field>
      );
    case "text":
      return (
        <TextField
          label={label}
          help={help}
          placeholder={placeholder}
          multiline={option.multiline}
          value={(value ?? "") as string}
          onChange={onChange}
        />
      );
    case "list":
    case "pairs":
      return (
        <Field label={label} help={help}>
          <Entries
            label={label}
            placeholders={kind === "pairs" ? [...placeholder.split("="), ""].slice(0, 2) : [placeholder]}
            entries={((value ?? []) as readonly (string | Pair)[]).map((entry) => [entry].flat())}
            onChange={(entries) =>
              onChange(kind === "pairs" ? (entries as [string, string][]) : entries.flat())
            }
          />
        </Field>
      );
  }
}

/** A row of inputs for each entry, and an empty one for the next, so that nothing typed waits for Enter. */
function Entries(props: {
  label: string;
  placeholders: readonly string[];
  entries: string[][];
  onChange: (entries: string[][]) => void;
}) {
  const { label, placeholders, entries, onChange } = props;
  return (
    <div class="bf-Entries" role="group" aria-label={label}>
      {[...entries, placeholders.map(() => "")].map((entry, at) => (
        <div key={at} class="bf-Entry-row">
          {entry.map((text, part) => (
            <input
              key={part}
              class="bf-Input"
              autocomplete="off"
              aria-label={`${entry.length > 1 ? placeholders[part] : "Entry"} ${at + 1}`}
              placeholder={placeholders[part]}
              value={text}
              onInput={({ currentTarget }) =>
                onChange(entries.toSpliced(at, 1, entry.with(part, currentTarget.value)))
              }
            />
          ))}
          {at < entries.length && (
            <IconButton
              icon="close"
              label={`Remove ${entry[0]}`}
              onClick={() => onChange(entries.toSpliced(at, 1))}
            />
          )}
        </div>
      ))}
    </div>
  );
}
