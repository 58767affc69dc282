import { useLayoutEffect, useState } from "preact/hooks";

import type { Option } from "../../api/options";
import type { Problem } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { Icon } from "../Icon";
import { hasMeaning, isKeyed, MATCHING, modeOf, MODES } from "./modes";
import { OptionField } from "./OptionField";
import { isSet, type Values } from "./values";

interface Props {
  readonly options: readonly Option[];
  readonly values: Values;
  readonly modeIsFixed?: boolean;
  /** Whether the first fold starts open. */
  readonly startOpen?: boolean;
  /** The fold opens that holds an option which this names. */
  readonly problem?: Problem;
  /** It is given the one value that changed. */
  readonly onChange: (changed: Values) => void;
}

/**
 * A field for each option that has a meaning in the chosen mode, inside a `bf-Form`.
 * The common ones are in view, as are those by which the mode matches rows. The rest are in folds.
 */
export function OptionFields({ options: all, values, modeIsFixed, startOpen, problem, onChange }: Props) {
  const mode = modeOf(values);
  const meant = all.filter(({ name }) => hasMeaning(name, mode));
  const matching = meant.filter(({ name }) => isKeyed(mode) && MATCHING.includes(name));
  const options = meant.filter((option) => !matching.includes(option));
  const [opened, setOpened] = useState(
    startOpen ? (all.find(({ group }) => group)?.group ?? undefined) : undefined,
  );
  const words = `${problem?.message} ${problem?.hint}`.replaceAll("--no-", "--").split(/[\s`]/);
  const named = options.find(
    ({ group, flags }) => group && flags.some((flag) => words.includes(flag)),
  )?.group;
  useLayoutEffect(() => {
    if (named) {
      setOpened(named);
    }
  }, [named, problem]);

  const groups = [...new Set(options.flatMap(({ group }) => group ?? []))];
  const within = (group: string | null) => options.filter((option) => option.group === group);
  const fields = (some: readonly Option[]) =>
    some.map((option) => (
      <OptionField
        key={option.name}
        option={option}
        value={values[option.name]}
        locked={
          modeIsFixed && option.name === "mode"
            ? "The first write fixed the mode. Only a rebuild changes it."
            : undefined
        }
        onChange={(value) => onChange({ [option.name]: value })}
      />
    ));
  return (
    <>
      {fields(within(null))}
      {groups.length > 0 && (
        <div class="bf-Folds">
          {groups.map((group) => {
            const count = within(group).filter(({ name }) => isSet(values[name])).length;
            return (
              <Button
                key={group}
                look="plain"
                label={group}
                title={count > 0 ? `${count} set` : undefined}
                expanded={group === opened}
                onClick={() => setOpened(group === opened ? undefined : group)}
              >
                <Icon name="next" />
                {group}
                {count > 0 && <Badge tone="info">{count}</Badge>}
              </Button>
            );
          })}
        </div>
      )}
      {opened && groups.includes(opened) && (
        <div class="bf-Form bf-Fold" role="group" aria-label={opened}>
          {fields(within(opened))}
        </div>
      )}
      {matching.length > 0 && (
        <div class="bf-Form bf-Fold" role="group" aria-label="Matching rows">
          <div>
            {MODES[mode]} {!isSet(values.key) && <strong>It needs a key.</strong>}
          </div>
          {fields(matching)}
        </div>
      )}
    </>
  );
}
