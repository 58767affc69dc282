import type { ColumnInfo, DatasetInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { Form, TextInput } from "../controls/Form";
import { ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";

export function ColumnDescription(props: {
  dataset: DatasetInfo;
  column: ColumnInfo;
  onSaved: () => Promise<void>;
}) {
  const { dataset, column, onSaved } = props;
  const { on, name } = dataset;
  const client = useClient();
  const action = useAction();
  const [draft, setDraft, sent] = useDraft<string>("column", on.dataflow, name, column.name);
  const saved = column.description ?? "";
  if (dataset.refusals.describe) {
    return <div class="bf-Description">{saved || <span class="bf-Muted">No description</span>}</div>;
  }
  const text = draft ?? saved;
  const save = () =>
    action.perform(async () => {
      await client.call("dataset.describe", { on, name, column: column.name, text });
      await onSaved();
      sent();
    });
  return (
    <Form class="bf-Description" label={`Describe ${column.name}`} onSubmit={save}>
      <TextInput
        label={`Description of ${column.name}`}
        placeholder="Add a description"
        value={text}
        onChange={(typed) => setDraft(typed === saved ? undefined : typed)}
      />
      {text !== saved && (
        <Button look="primary" disabled={action.busy}>
          Save
        </Button>
      )}
      {action.problem && <ProblemNotice problem={action.problem} />}
    </Form>
  );
}
