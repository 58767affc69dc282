/** The controls that the steps' forms are made of. */

import type { ComponentChildren } from "preact";

import { Button } from "../controls/Button";
import { Chips } from "../controls/Chips";
import { Field, TextInput } from "../controls/Form";
import { IconButton } from "../controls/IconButton";
import { Picker } from "../controls/Picker";
import { Icon } from "../Icon";

export interface Value<T> {
  readonly label: string;
  readonly value: T;
  readonly onChange: (value: T) => void;
}

/** SQL, with the columns to hand. They go in quotes, since any name may be a keyword. */
export function Expression(props: Value<string> & { columns: readonly string[]; placeholder: string }) {
  const { label, value, columns, onChange } = props;
  const insert = (column: string) =>
    onChange(`${value}${/(^|[\s(])$/.test(value) ? "" : " "}"${column.replaceAll('"', '""')}"`);
  return (
    <span class="bf-Expression">
      <TextInput {...props} />
      <Picker
        label={`Add a column to ${label}`}
        value=""
        placeholder="+"
        options={columns}
        onChange={insert}
      />
    </span>
  );
}

export function ColumnsField({
  label,
  value,
  columns,
  onChange,
}: Value<readonly string[]> & { columns: readonly string[] }) {
  return (
    <Field label={label}>
      <span class="bf-Chips">
        <Chips chosen={value} onChange={onChange} />
        <Picker
          label={label}
          value=""
          placeholder="Add a column…"
          options={columns.filter((column) => !value.includes(column))}
          onChange={(column) => onChange([...value, column])}
        />
      </span>
    </Field>
  );
}

type Pairs = readonly (readonly [string, string])[];

export interface Half {
  readonly label: string;
  readonly draw: (value: Value<string>) => ComponentChildren;
}

/** Rows of two controls. There is always one to fill in. */
export function PairsField(props: Value<Pairs> & { left: Half; right: Half }) {
  const { label, value, left, right, onChange } = props;
  const rows: Pairs = value.length > 0 ? value : [["", ""]];
  return (
    <Field label={label}>
      {rows.map(([first, second], at) => (
        <div key={at} class="bf-Pair">
          {left.draw({
            label: `${left.label} ${at + 1}`,
            value: first,
            onChange: (next) => onChange(rows.with(at, [next, second])),
          })}
          {right.draw({
            label: `${right.label} ${at + 1}`,
            value: second,
            onChange: (next) => onChange(rows.with(at, [first, next])),
          })}
          <IconButton
            icon="close"
            label={`Remove line ${at + 1}`}
            onClick={() => onChange(rows.toSpliced(at, 1))}
          />
        </div>
      ))}
      <span>
        <Button look="plain" onClick={() => onChange([...rows, ["", ""]])}>
          <Icon name="add" /> Add a line
        </Button>
      </span>
    </Field>
  );
}
