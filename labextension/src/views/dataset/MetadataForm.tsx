import { TRANSFORM_OPTIONS } from "../../api/options";
import type { DatasetInfo, Mode } from "../../api/types";
import { Button } from "../controls/Button";
import { KeyPicker } from "../controls/Chips";
import { Field, Form, SelectField, TextField } from "../controls/Form";
import { ProblemNotice, Prose } from "../Notice";
import { hasMeaning, isKeyed, MODES } from "../options/modes";
import { OptionField } from "../options/OptionField";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";
import { Labels, withLabel } from "./Labels";
import { editOf, metadataOf, relabelled, type Metadata } from "./metadata";

const REFRESHING = TRANSFORM_OPTIONS.filter(({ name }) =>
  ["latest_by", "deleted_when", "close_missing", "partition_by"].includes(name),
);

interface Props {
  readonly dataset: DatasetInfo;
  readonly onSaved: (words: string) => Promise<void>;
}

interface Draft {
  readonly edited: Partial<Metadata>;
  /** The label that is being typed. */
  readonly label: string;
  /** The labels that were saved when it was last edited. */
  readonly base: readonly string[];
}

export function MetadataForm({ dataset, onSaved }: Props) {
  const { on, name, refusals } = dataset;
  const client = useClient();
  const action = useAction();
  const [draft, setDraft, sent] = useDraft<Draft>("metadata", on.dataflow, on.branch, name);
  const saved = metadataOf(dataset);
  if (refusals.edit) {
    return <ReadOnly metadata={saved} refusal={refusals.edit} />;
  }

  const { label = "", base = [] } = draft ?? {};
  const edited = { ...draft?.edited, labels: relabelled(saved.labels, base, draft?.edited.labels ?? base) };
  const shown = { ...saved, ...edited };
  const change = (next: Partial<Metadata>, typed: string) =>
    setDraft(typed || editOf(saved, next) ? { edited: next, label: typed, base: saved.labels } : undefined);
  const field = <F extends keyof Metadata>(which: F) => ({
    value: shown[which],
    onChange: (value: Metadata[F]) => change({ ...edited, [which]: value }, label),
  });
  const edit = editOf(saved, { ...edited, labels: withLabel(shown.labels, label) });
  const save = () =>
    edit &&
    action.perform(async () => {
      const { version, notes } = await client.call("dataset.set", { on, name, edit });
      await onSaved([`Saved as version ${version} of ${on.branch}.`, ...notes].join(" "));
      sent();
    });

  return (
    <Form label={`Metadata of ${name}`} onSubmit={save}>
      <TextField label="Title" wide placeholder={name} {...field("title")} />
      <TextField label="Description" wide multiline {...field("description")} />
      <TextField label="Owner" {...field("owner")} />
      <SelectField
        label="Classification"
        options={["", "bronze", "silver", "gold"]}
        {...field("classification")}
      />
      <SelectField
        label="Sensitivity"
        options={["public", "internal", "confidential", "restricted"]}
        disabled={!dataset.chooses_sensitivity}
        help={dataset.chooses_sensitivity ? undefined : "It follows from the inputs."}
        {...field("sensitivity")}
      />
      <Field label="Labels" wide>
        <Labels
          chosen={shown.labels}
          typed={label}
          onChange={(labels, typed) => change({ ...edited, labels }, typed)}
        />
      </Field>
      <div class="bf-Form bf-Fold" role="group" aria-label="How it is refreshed">
        <SelectField
          label="Refresh mode"
          options={Object.keys(MODES) as Mode[]}
          disabled={dataset.rows !== null && shown.mode === saved.mode}
          help={`${MODES[shown.mode]} The first write fixes the mode, until a rebuild.`}
          {...field("mode")}
        />
        <Field
          label="Key"
          help={
            isKeyed(shown.mode)
              ? `Needed in ${shown.mode} mode, to match rows.`
              : "Checked to be unique and never null."
          }
        >
          <KeyPicker
            columns={dataset.columns.map((column) => column.name)}
            chosen={shown.key}
            onChange={field("key").onChange}
          />
        </Field>
        {REFRESHING.filter((option) => hasMeaning(option.name, shown.mode)).map((option) => (
          <OptionField
            key={option.name}
            option={option}
            value={shown[option.name as keyof Metadata]}
            onChange={(value) => change({ ...edited, [option.name]: value }, label)}
          />
        ))}
      </div>
      {action.problem && <ProblemNotice problem={action.problem} />}
      <div class="bf-Buttons">
        <Button look="primary" disabled={!edit || action.busy}>
          Save
        </Button>
        <Button
          disabled={!edit}
          onClick={() => {
            setDraft();
            action.dismiss();
          }}
        >
          Discard changes
        </Button>
      </div>
    </Form>
  );
}

function ReadOnly({ metadata, refusal }: { metadata: Metadata; refusal: string }) {
  const facts = {
    Title: metadata.title,
    Description: metadata.description,
    Owner: metadata.owner,
    Classification: metadata.classification,
    Sensitivity: metadata.sensitivity,
    Labels: metadata.labels.join(", "),
    "Refresh mode": metadata.mode,
    Key: metadata.key.join(", "),
    ...(isKeyed(metadata.mode) && { "Latest by": metadata.latest_by, "Deleted when": metadata.deleted_when }),
    ...(metadata.mode === "history" && { "Close missing keys": metadata.close_missing ? "yes" : "no" }),
    "Partition by": metadata.partition_by.join(", "),
  };
  return (
    <>
      <dl class="bf-Facts">
        {Object.entries(facts).map(([term, value]) => (
          <>
            <dt>{term}</dt>
            <dd>{value || <span class="bf-Muted">none</span>}</dd>
          </>
        ))}
      </dl>
      <footer class="bf-Footer">
        <span>
          <Prose text={refusal} />
        </span>
      </footer>
    </>
  );
}
