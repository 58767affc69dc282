import { useState } from "preact/hooks";

import type { Option } from "../api/options";
import { Receipt, Standing } from "./authoring/notices";
import { Badge, Place } from "./Badge";
import { CodeEditor } from "./code/CodeEditor";
import { CodeText } from "./code/CodeText";
import type { Complete } from "./code/editors";
import { Button } from "./controls/Button";
import { OWN_KEYS } from "./controls/Form";
import { capitalized } from "./format";
import { Icon } from "./Icon";
import { useNavigation } from "./navigation";
import { Notice, OutOfDate, ProblemNotice, Prose } from "./Notice";
import { OptionFields } from "./options/OptionFields";
import { LinesAboveContext } from "./places";
import { KINDS, removalOf, type Edit } from "./sharedCode/kinds";
import { editOf, isGenerated, optionsOf, type Shared } from "./sharedCode/subject";
import { useSharedCode } from "./sharedCode/useSharedCode";
import { Removal } from "./sidebar/Removal";
import { Trial } from "./tests/Trial";
import { useClient } from "./useCall";

/** The editor of a test, a check, a macro or a module. */
export function SharedCodeView({ shared: first }: { shared: Shared }) {
  const { shared, refresher, action, draft, receipt, overtaken, change, discard, save, remove } =
    useSharedCode(first);
  const { on, kind, name, branch, saved, guardable } = shared;
  const { icon, language, options } = KINDS[kind];
  const client = useClient();
  const { open } = useNavigation();
  const complete: Complete = (before, after) => client.call("names.sql", { on, before, after });
  const values = optionsOf(shared, draft);
  const step = kind === "test" && (values.on as string | undefined);

  // A saved test runs by itself, and an edited one when it is asked to.
  const [asked, setAsked] = useState<{ turn: number; edit?: Edit }>({ turn: 0 });
  const run = () => setAsked({ turn: asked.turn + 1, edit: editOf(shared, draft) });
  const tried = kind === "test" && ((draft && asked.edit) ?? (saved && editOf(shared)));
  const onKeyDown = (event: KeyboardEvent) => {
    const entered = event.key === "Enter" && event.shiftKey;
    if (entered || (event.key === "s" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      if (entered && kind === "test") {
        run();
      } else if (draft) {
        save();
      }
    }
  };
  const withChoices = (option: Option): Option =>
    option.name === "on" ? { ...option, kind: "choice", choices: guardable, placeholder: "Choose…" } : option;

  return (
    <LinesAboveContext.Provider value={0}>
      <section
        {...OWN_KEYS}
        onKeyDown={onKeyDown}
        class="bf-View bf-Authoring"
        aria-label={`${capitalized(kind)} ${name}`}
      >
        <header class="bf-Header">
          <Icon name={icon} />
          <span class="bf-Header-title">{name}</span>
          <span class="bf-Header-facts">
            {kind} {saved && KINDS[kind].facts(saved)}
          </span>
          <span role="status">
            {draft ? <Badge tone="warning">unsaved</Badge> : !saved && <Badge>new</Badge>}
          </span>
          <Place on={on} role={branch.role} />
        </header>
        <div class="bf-Actions bf-Shared-actions">
          <Button look="primary" title="Ctrl+S" disabled={action.busy || !draft} onClick={save}>
            Save
          </Button>
          {kind === "test" && (
            <Button title="Shift+Enter. It saves nothing." disabled={!draft && !saved} onClick={run}>
              Run the test
            </Button>
          )}
          {draft && (
            <Button look="plain" onClick={discard}>
              Discard my edits
            </Button>
          )}
          <span class="bf-Header-end">
            {step && (
              <Button look="plain" onClick={() => open({ view: "code", at: { on, name: step } })}>
                <Icon name="code" /> Edit {step}
              </Button>
            )}
          </span>
          {saved && <Removal what={name} consequence={removalOf(kind, on)} perform={remove} />}
        </div>
        <OutOfDate refresher={refresher} />
        <Standing role={branch.role} overtaken={overtaken} />
        {draft?.notes?.map((note) => (
          <Notice key={note} tone="info">
            <div>
              <Prose text={note} />
            </div>
          </Notice>
        ))}
        {options.length > 0 && (
          <div class="bf-Form bf-Authoring-options" role="group" aria-label="Options">
            <OptionFields
              options={options.map(withChoices)}
              values={values}
              startOpen={!saved || saved.generated}
              problem={action.problem}
              onChange={(changed) => change({ options: { ...draft?.options, ...changed } })}
            />
          </div>
        )}
        {!isGenerated(shared, draft) ? (
          <CodeEditor
            text={draft?.code ?? saved?.code ?? ""}
            language={language}
            label={`Code of ${name}`}
            placeholder={KINDS[kind].example(name)}
            complete={language === "sql" ? complete : undefined}
            onEdit={(code) => change({ code })}
          />
        ) : (
          <>
            <div class="bf-Caption">The options above write its query. Empty them to write one yourself.</div>
            {saved && !draft && <CodeText text={saved.code} language={language} label={`Query of ${name}`} />}
          </>
        )}
        {action.problem && <ProblemNotice problem={action.problem} />}
        <Receipt receipt={receipt} verb={receipt?.verb} />
        {tried && (
          <Trial
            on={on}
            name={name}
            edit={tried}
            turn={asked.turn}
            outdated={JSON.stringify(tried) !== JSON.stringify(editOf(shared, draft))}
          />
        )}
      </section>
    </LinesAboveContext.Provider>
  );
}
