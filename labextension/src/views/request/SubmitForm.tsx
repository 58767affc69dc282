import type { BranchRef, RequestInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { Checkbox, Field, Form, SelectField, TextField } from "../controls/Form";
import { useLive } from "../live";
import { ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";

interface Props {
  readonly on: BranchRef;
  /** The open request to edit. Without one, the form makes a new request. */
  readonly request?: RequestInfo;
  readonly onSubmitted: (request: RequestInfo) => void;
  readonly onCancel?: () => void;
}

function answersOf(request?: RequestInfo) {
  return {
    title: request?.title ?? "",
    description: request?.description ?? "",
    into: request?.target ?? "main",
    approver: request?.approver ?? "",
    delete_branch: request?.delete_branch ?? false,
    promote: request?.promoted.map((variable) => variable.field) ?? [],
  };
}

type Answers = ReturnType<typeof answersOf>;

export function SubmitForm({ on, request, onSubmitted, onCancel }: Props) {
  const client = useClient();
  const action = useAction();
  const branches = useLive("branch.list", { dataflow: on.dataflow });
  const variables = useLive("variable.list", { on });
  const approvers = useLive("dataflow.get", { name: on.dataflow }).result?.approvers ?? [];
  const [draft, setDraft] = useDraft<Partial<Answers>>(
    "submit",
    on.dataflow,
    on.branch,
    request?.id ?? "new",
  );
  const answers = { ...answersOf(request), ...draft };
  const field = <F extends keyof Answers>(which: F) => ({
    value: answers[which],
    onChange: (value: Answers[F]) => setDraft({ ...draft, [which]: value }),
  });
  const targets = branches.result?.filter((branch) => branch.name !== on.branch);
  const owner = targets?.find((branch) => branch.name === answers.into)?.owner;
  const locals = variables.result?.filter((variable) => variable.scope === "local" && !variable.secret);

  const submit = () =>
    action.perform(async () => {
      const submitted = await client.call("request.submit", {
        // What was not touched is left out, since the branch may have an open request that keeps it.
        ...draft,
        on,
        title: answers.title,
        into: answers.into,
        approver: draft?.approver === undefined ? null : draft.approver.trim() || owner,
        ...(request &&
          locals && { promote: answers.promote.filter((name) => locals.some((one) => one.name === name)) }),
      });
      setDraft();
      onSubmitted(submitted);
    });

  return (
    <Form label={request ? "Edit the request" : "Submit a request"} onSubmit={submit}>
      <TextField label="Title" wide placeholder="What the change does, in a line" {...field("title")} />
      <TextField
        label="Description"
        wide
        multiline
        placeholder="Why, and what to look at"
        {...field("description")}
      />
      <SelectField
        label="Merge into"
        options={targets?.map((branch) => branch.name) ?? [answers.into]}
        disabled={request !== undefined}
        {...field("into")}
      />
      <TextField
        label="Approver"
        placeholder={owner}
        help={answers.into === "main" && approvers.length > 0 ? `Also: ${approvers.join(", ")}` : undefined}
        {...field("approver")}
      />
      {locals && locals.length > 0 && (
        <Field label={`Local variables to promote to ${answers.into}`} wide>
          {locals.map(({ name, shown, hides }) => (
            <Checkbox
              key={name}
              checked={answers.promote.includes(name)}
              onChange={(checked) =>
                field("promote").onChange(
                  checked ? [...answers.promote, name] : answers.promote.filter((one) => one !== name),
                )
              }
            >
              {name} = {shown} {hides !== null && <span class="bf-Muted">(global: {hides})</span>}
            </Checkbox>
          ))}
        </Field>
      )}
      <Checkbox checked={answers.delete_branch} onChange={field("delete_branch").onChange}>
        Delete {on.branch} after the merge
      </Checkbox>
      {[branches, variables].map(
        ({ problem, retry }) => problem && <ProblemNotice problem={problem} onRetry={retry} />,
      )}
      {action.problem && <ProblemNotice problem={action.problem} />}
      <div class="bf-Buttons">
        <Button look="primary" disabled={action.busy || !answers.title.trim()}>
          {request ? "Save the request" : "Submit"}
        </Button>
        {onCancel && (
          <Button
            onClick={() => {
              setDraft();
              onCancel();
            }}
          >
            Cancel
          </Button>
        )}
      </div>
    </Form>
  );
}
