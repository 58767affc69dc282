import type { ComponentChildren } from "preact";

import { TRANSFORM_OPTIONS } from "../../api/options";
import { Badge, Place } from "../Badge";
import { Button } from "../controls/Button";
import { Checkbox, OWN_KEYS } from "../controls/Form";
import { ErasureFields } from "../correcting/ErasureFields";
import { Icon } from "../Icon";
import { useNavigation } from "../navigation";
import { Notice, OutOfDate, ProblemNotice } from "../Notice";
import { modeOf } from "../options/modes";
import { OptionFields } from "../options/OptionFields";
import { applies } from "../options/values";
import { Receipt, Standing } from "./notices";
import { RunBeneath } from "./RunBeneath";
import type { Authoring } from "./useAuthoring";

/** What the code editor and the low-code form share: where they save, their buttons, and what came of those. */
export function Frame(props: { authoring: Authoring; children: ComponentChildren }) {
  const { subject, refresher, action, draft, overtaken, receipt, run, change, discard, save } =
    props.authoring;
  const { language, options } = props.authoring;
  const { on, name, branch, saved } = subject;
  const { open } = useNavigation();
  const edited = draft !== undefined;
  const rebuild = draft?.rebuild;
  const rebuildable = saved !== null && !saved.writer && branch.role !== "production";
  const onKeyDown = (event: KeyboardEvent) => {
    const running = event.key === "Enter" && event.shiftKey;
    if (running || (event.key === "s" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      save(running);
    }
  };

  return (
    <>
      <section
        {...OWN_KEYS}
        onKeyDown={onKeyDown}
        class="bf-View bf-Authoring"
        aria-label={`Transformation ${name}`}
      >
        <header class="bf-Header">
          <Icon name={language === "steps" ? "steps" : "code"} />
          <span class="bf-Header-title">{name}</span>
          <span role="status">
            {edited ? (
              <Badge tone="warning">unsaved</Badge>
            ) : (
              <Badge>
                {saved?.fetches && saved.freshness === "up to date" ? "fetched" : (saved?.freshness ?? "new")}
              </Badge>
            )}
          </span>
          <Place on={on} role={branch.role} />
        </header>
        <div class="bf-Actions">
          <Button
            look="primary"
            title="Shift+Enter"
            disabled={action.busy || (!edited && !saved)}
            onClick={() => save(true)}
          >
            {rebuild ? "Save and rebuild" : edited || !saved ? "Save and run" : "Run"}
          </Button>
          {!rebuild && (
            <Button title="Ctrl+S" disabled={action.busy || !edited} onClick={() => save(false)}>
              Save
            </Button>
          )}
          {edited && (
            <Button look="plain" onClick={discard}>
              Discard my edits
            </Button>
          )}
          <span class="bf-Header-end">
            {(rebuildable || rebuild) && (
              <Checkbox
                checked={rebuild !== undefined}
                onChange={(checked) => change({ rebuild: checked ? {} : undefined })}
              >
                Save with a rebuild
              </Checkbox>
            )}
            {saved && !saved.writer && (
              <Button look="plain" onClick={() => open({ view: "dataset", at: { on, name } })}>
                <Icon name="table" /> Preview
              </Button>
            )}
          </span>
        </div>
        <OutOfDate refresher={refresher} />
        <Standing role={branch.role} overtaken={overtaken} />
        {rebuild && (
          <Notice tone="info">
            Saving computes {name} anew from all of its inputs, so its columns, their types and its refresh
            mode can change.
          </Notice>
        )}
        {rebuild && branch.role === "branch" && (
          <ErasureFields
            on={on}
            name={name}
            atOnce={false}
            erasure={rebuild}
            onChange={(changed) => change({ rebuild: { ...rebuild, ...changed } })}
          />
        )}
        <div class="bf-Form bf-Authoring-options" role="group" aria-label="Options">
          <OptionFields
            options={TRANSFORM_OPTIONS.filter((option) => applies(option, options))}
            values={options}
            modeIsFixed={
              !rebuild &&
              saved?.writer === false &&
              saved.freshness !== "not run" &&
              saved.mode === modeOf(options)
            }
            problem={action.problem}
            onChange={(changed) => change({ options: { ...draft?.options, ...changed } })}
          />
        </div>
        {props.children}
        {action.problem && <ProblemNotice problem={action.problem} />}
        <Receipt receipt={receipt} />
      </section>
      {run && <RunBeneath key={run.id} run={run} />}
    </>
  );
}
