import type { BranchRef, LowCodeStep } from "../../api/types";
import { Field, SelectField, TextInput } from "../controls/Form";
import { Picker } from "../controls/Picker";
import { useLive } from "../live";
import { ColumnsField, Expression, PairsField, type Half } from "./inputs";

const JOINS = ["inner", "left", "right", "full", "semi", "anti"];

interface Props {
  readonly on: BranchRef;
  readonly step: LowCodeStep;
  /** The columns that reach this step. */
  readonly columns: readonly string[];
  readonly datasets: readonly string[];
  readonly onChange: (step: LowCodeStep) => void;
}

function chosen(label: string, options: readonly string[]): Half {
  return { label, draw: (value) => <Picker {...value} options={options} placeholder={`${label}…`} /> };
}

function typed(label: string, placeholder: string): Half {
  return { label, draw: (value) => <TextInput {...value} placeholder={placeholder} /> };
}

export function StepFields({ on, step, columns, datasets, onChange }: Props) {
  const theirs = useLive("names.columns", {
    on,
    datasets: step.kind === "join" && step.dataset ? [step.dataset] : [],
  });
  const field = <F extends keyof LowCodeStep>(label: string, which: F) => ({
    label,
    value: step[which],
    onChange: (value: LowCodeStep[F]) => onChange({ ...step, [which]: value }),
  });
  const column = chosen("Column", columns);
  const computed = (placeholder: string): Half => ({
    label: "Expression",
    draw: (value) => <Expression {...value} columns={columns} placeholder={placeholder} />,
  });
  const pairs = (label: string, left: Half, right: Half) => (
    <PairsField {...field(label, "pairs")} left={left} right={right} />
  );
  const several = (label: string) => <ColumnsField {...field(label, "columns")} columns={columns} />;
  const expression = (label: string, which: "expression" | "order", placeholder: string) => (
    <Field label={label}>
      <Expression {...field(label, which)} columns={columns} placeholder={placeholder} />
    </Field>
  );
  const dataset = (
    <Field label="Dataset">
      <Picker {...field("Dataset", "dataset")} options={datasets} />
    </Field>
  );

  switch (step.kind) {
    case "from":
    case "union":
      return dataset;
    case "filter":
      return expression("Keep the rows where", "expression", "amount >= 100");
    case "select":
      return several("Keep the columns");
    case "rename":
      return pairs("Columns and their new names", column, typed("New name", "New name"));
    case "derive":
      return pairs("New columns", typed("Name", "Name"), computed("price * quantity"));
    case "cast":
      return pairs("Columns and their types", column, typed("Type", "bigint, date, decimal(19,2)"));
    case "fill_nulls":
      return pairs("Columns and their values", column, typed("Value", "A number, some text, or $variable"));
    case "join":
      return (
        <>
          {dataset}
          {pairs("Match on", column, chosen("Their column", theirs.result?.[step.dataset] ?? []))}
          <SelectField {...field("Kind of join", "how")} options={JOINS} />
        </>
      );
    case "aggregate":
      return (
        <>
          {several("Group by")}
          {pairs("Values", typed("Name", "Name"), computed("sum(amount)"))}
        </>
      );
    case "deduplicate":
      return (
        <>
          {several("Keep one row for each")}
          {expression("The first by", "order", "updated desc")}
        </>
      );
  }
}
