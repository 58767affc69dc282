import { TRANSFORM_OPTIONS } from "../../api/options";
import type { Mode } from "../../api/types";
import { SelectField } from "../controls/Form";
import type { Metadata } from "../dataset/metadata";
import { hasMeaning, MATCHING, MODES } from "../options/modes";
import { OptionField } from "../options/OptionField";

const OPTIONS = TRANSFORM_OPTIONS.filter(({ name }) => [...MATCHING, "partition_by"].includes(name));

/** The settings that a rebuild chooses anew. Columns are typed, since it may bring new ones. */
export function RefreshFields(props: { shown: Metadata; onChange: (changed: Partial<Metadata>) => void }) {
  const { shown, onChange } = props;
  return (
    <div class="bf-Form bf-Fold" role="group" aria-label="How it is refreshed">
      <SelectField
        label="Refresh mode"
        options={Object.keys(MODES) as Mode[]}
        help={MODES[shown.mode]}
        value={shown.mode}
        onChange={(mode) => onChange({ mode })}
      />
      {OPTIONS.filter(({ name }) => hasMeaning(name, shown.mode)).map((option) => (
        <OptionField
          key={option.name}
          option={option}
          value={shown[option.name as keyof Metadata]}
          onChange={(value) => onChange({ [option.name]: value })}
        />
      ))}
    </div>
  );
}
