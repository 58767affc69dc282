import type { RequestInfo } from "../../api/types";
import { Button } from "../controls/Button";
import { Form, TextInput } from "../controls/Form";
import { Section } from "../controls/Section";
import { when } from "../format";
import { ProblemNotice } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { useDraft } from "../useDraft";

export function Comments({
  request: { id, comments },
  refresh,
}: {
  request: RequestInfo;
  refresh: () => Promise<void>;
}) {
  const client = useClient();
  const action = useAction();
  const [text = "", setText, sent] = useDraft<string>("comment", id);
  const send = () =>
    action.perform(async () => {
      await client.call("request.comment", { id, text });
      sent();
      await refresh();
    });
  return (
    <Section title="Comments">
      {comments.length > 0 && (
        <ol class="bf-Comments">
          {comments.map(({ author, created, text }) => (
            <li>
              <strong>{author}</strong> <span class="bf-Muted">{when(created)}</span>
              <div class="bf-Text">{text}</div>
            </li>
          ))}
        </ol>
      )}
      <Form class="bf-Reply" label="New comment" onSubmit={send}>
        <TextInput
          label="Write a comment"
          placeholder="Write a comment"
          multiline
          value={text}
          onChange={(typed) => setText(typed || undefined)}
        />
        <Button disabled={action.busy || !text.trim()}>Comment</Button>
      </Form>
      {action.problem && <ProblemNotice problem={action.problem} />}
    </Section>
  );
}
