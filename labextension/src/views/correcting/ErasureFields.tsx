import type { Option } from "../../api/options";
import type { BranchRef, DatasetSummary } from "../../api/types";
import { Checkbox, Field } from "../controls/Form";
import { useLive } from "../live";
import { Notice } from "../Notice";
import { OptionField } from "../options/OptionField";

export interface Erasure {
  readonly erase?: boolean;
  /** The exempt datasets that were ticked, and those that were typed. */
  readonly ticked?: readonly string[];
  readonly typed?: readonly string[];
}

export function erasureArguments({ erase = false, ticked = [], typed = [] }: Erasure) {
  return { erase, exempt: erase ? [...ticked, ...typed].map((name) => name.trim()).filter(Boolean) : [] };
}

export const BEYOND_REACH = "Backups, exports and saved notebooks are out of its reach.";

const OTHERS: Option = {
  name: "exempt",
  flags: [],
  kind: "list",
  label: "Exempt others",
  help: "any other dataset downstream, such as another dataflow's",
  choices: [],
  choice_labels: {},
  placeholder: "dataflow.dataset",
  multiline: false,
  group: "Erase",
  needs: null,
  within: null,
  blank: [],
};

interface Props {
  readonly on: BranchRef;
  readonly name: string;
  /** A draft has no approval to wait for. */
  readonly atOnce: boolean;
  readonly erasure: Erasure;
  readonly onChange: (changed: Erasure) => void;
}

/** Whether a rebuild erases what it drops, and where it leaves that. */
export function ErasureFields(props: Props) {
  const { erasure, onChange } = props;
  return (
    <div class="bf-Erasure">
      <Checkbox checked={erasure.erase ?? false} onChange={(erase) => onChange({ erase })}>
        <strong>Erase</strong> what the rebuild drops from all that the project keeps
      </Checkbox>
      {erasure.erase && <Extent {...props} />}
    </div>
  );
}

function Extent({ on, name, atOnce, erasure: { ticked = [], typed }, onChange }: Props) {
  const { result: datasets = [] } = useLive("dataset.list", { on });
  const offered = [...new Set([...gatheringBelow(datasets, name), ...ticked])];
  return (
    <>
      <Notice tone="error">
        <div>
          {atOnce ? "This" : "Approval"} removes the dropped values from every earlier version, snapshot, log
          and copy of {name}, and of all that derives from it. <strong>It cannot be undone.</strong>{" "}
          {BEYOND_REACH}
        </div>
      </Notice>
      <div class="bf-Form bf-Fold">
        <Field
          label="Exempt"
          help="The values stay in an exempt dataset. One downstream that gathers rows must be rebuilt too, or be exempt."
        >
          <div role="group" aria-label="Exempt">
            {offered.length === 0 && "None in this dataflow needs it."}
            {offered.map((each) => (
              <Checkbox
                key={each}
                checked={ticked.includes(each)}
                onChange={(checked) =>
                  onChange({ ticked: checked ? [...ticked, each] : ticked.filter((one) => one !== each) })
                }
              >
                {each}
              </Checkbox>
            ))}
          </div>
        </Field>
        <OptionField
          option={OTHERS}
          value={typed}
          onChange={(names) => onChange({ typed: names as readonly string[] })}
        />
      </div>
    </>
  );
}

/** The append, upsert and history datasets downstream. `datasets` are in running order. */
function gatheringBelow(datasets: readonly DatasetSummary[], name: string): string[] {
  const reached = new Set([name]);
  return datasets
    .filter((each) => each.inputs.some((input) => reached.has(input)) && reached.add(each.name))
    .filter(({ mode }) => mode !== "replace")
    .map((each) => each.name);
}
