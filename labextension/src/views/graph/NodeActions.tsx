import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import type { GraphInfo, Node } from "../../api/types";
import { Badge } from "../Badge";
import { Button } from "../controls/Button";
import { useCorrections, type Correction } from "../correcting/useCorrections";
import { DeedQuestion } from "../dataset/DeedQuestion";
import { notesOf, reference, reset, type Deed } from "../dataset/deeds";
import { capitalized } from "../format";
import { Icon } from "../Icon";
import { counted } from "../format";
import { useNavigation } from "../navigation";
import { Notice, ProblemNotice, Prose } from "../Notice";
import { useAction } from "../useAction";
import { useClient } from "../useCall";
import { kindOf } from "./looks";

function deletion({ on }: GraphInfo, { name, language, mode, rows_lost_with_it: lost }: Node): Deed {
  return {
    question: `Delete ${name}?`,
    consequence: language
      ? lost > 0
        ? `The transformation is removed from ${on.branch}, with the ${counted(lost, "row")} that it has ${mode === "append" ? "appended" : "gathered"}. Those cannot be brought back.`
        : `The transformation is removed from ${on.branch}. A dataset that is in production stays readable.`
      : `The dataset and its rows are removed from ${on.branch}. This cannot be undone.`,
    button: `Delete ${name}`,
    destroys: true,
    refusal: null,
    refused: "",
    perform: async (client) =>
      language
        ? (await client.call("transformation.delete", { on, name })).notes.join(" ")
        : notesOf(client, client.call("dataset.delete", { on, name })),
  };
}

interface Props {
  readonly graph: GraphInfo;
  readonly node: Node;
  readonly onRun: (target: string) => void;
  readonly onChanged: () => Promise<void>;
  /** It is given the node's name after a rebuild or a rename. */
  readonly onCorrected: (name: string) => void;
  /** Stands at the end of the first line. */
  readonly children: ComponentChildren;
}

/** What the selected node is, and all that can be done to it. */
export function NodeActions({ graph, node, onRun, onChanged, onCorrected, children }: Props) {
  const { on } = graph;
  const { name, kind, language } = node;
  const client = useClient();
  const { open, openCell } = useNavigation();
  const action = useAction();
  const [deed, setDeed] = useState<Deed>();
  const [done, setDone] = useState("");
  const [cell, setCell] = useState("");
  const own = kind !== "external";
  const stored = own && kind !== "writer";
  const why = node.blocked ?? node.reason;

  const ask = (make: typeof reset) =>
    action.perform(async () => setDeed(make(await client.call("dataset.get", { on, name }))));
  const toCell = async () => {
    const source = language
      ? (await client.call("transformation.get", { on, name })).cell
      : `%dataset show ${name}`;
    setCell(openCell(on, source) ? "" : source);
  };
  const finish = async (words: string) => {
    await onChanged();
    setDeed(undefined);
    setDone(words);
  };
  const corrections = useCorrections(async (words, called) => {
    await finish(words);
    onCorrected(called);
  });
  const correct = (what: Correction["kind"]) =>
    action.perform(async () => {
      setDone("");
      corrections.open({ kind: what, dataset: await client.call("dataset.get", { on, name }) });
    });
  const button = (label: string, onClick: () => void) => (
    <Button look="plain" onClick={onClick}>
      {label}
    </Button>
  );

  return (
    <section class="bf-Graph-details" aria-label={`Actions on ${name}`}>
      <div class="bf-Line">
        <strong>{name}</strong>
        <span class="bf-Muted">
          {[kindOf(node), node.mode !== "replace" && node.mode, node.classification]
            .filter(Boolean)
            .join(" · ")}
        </span>
        {node.referenced && <Badge tone="info">referenced</Badge>}
        {why && (
          <span class="bf-Muted">
            <Prose text={capitalized(why)} />
          </span>
        )}
        <span class="bf-Header-end">{children}</span>
      </div>
      <div class="bf-Buttons">
        {kind !== "writer" && (
          <Button onClick={() => open({ view: "dataset", at: { on, name } })}>
            <Icon name="table" /> Preview
          </Button>
        )}
        {language && (
          <>
            <Button onClick={() => open({ view: "code", at: { on, name } })}>
              <Icon name="edit" /> {language === "steps" ? "Edit the steps" : "Edit the code"}
            </Button>
            <Button onClick={() => onRun(name)}>
              <Icon name="play" /> Run
            </Button>
          </>
        )}
        {node.watch && button("Take new files", () => onRun(name))}
        {own && button(language ? "Run with downstream" : "Run downstream", () => onRun(`${name}+`))}
        {node.blocked &&
          button("Mark safe", () =>
            action.perform(() => client.call("transformation.mark_safe", { on, name }).then(onChanged)),
          )}
        {stored &&
          graph.role === "branch" &&
          button("Compare", () => open({ view: "diff", at: { on, name } }))}
        {button("Open as a cell", () => action.perform(toCell))}
        {stored && !node.referenced && button("Reference", () => ask(reference))}
        {stored && button("Rebuild", () => correct("rebuild"))}
        {stored && button("Rename", () => correct("rename"))}
        {stored && button("Reset data", () => ask(reset))}
        {own && button("Delete", () => setDeed(deletion(graph, node)))}
      </div>
      {action.problem && <ProblemNotice problem={action.problem} />}
      {deed && (
        <DeedQuestion key={deed.question} deed={deed} onDone={finish} onClose={() => setDeed(undefined)} />
      )}
      {corrections.form}
      {done && !deed && (
        <Notice tone="success">
          <div>
            <Prose text={done} />
          </div>
        </Notice>
      )}
      {cell && (
        <Notice tone="info">
          Copy this into a cell:<pre>{cell}</pre>
        </Notice>
      )}
    </section>
  );
}
