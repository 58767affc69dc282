import { useEffect, useMemo, useState } from "preact/hooks";

import type { GraphInfo } from "../api/types";
import { NewTransformation } from "./authoring/NewTransformation";
import { Place } from "./Badge";
import { Button } from "./controls/Button";
import { Checkbox, OWN_KEYS, TextInput } from "./controls/Form";
import { useOpened } from "./controls/useOpened";
import { counted } from "./format";
import { Canvas } from "./graph/Canvas";
import { layOut, lineageOf } from "./graph/layout";
import { matches } from "./graph/looks";
import { NodeActions } from "./graph/NodeActions";
import { heightOf } from "./graph/NodeColumns";
import { NodeFailure } from "./graph/NodeFailure";
import { RunLine } from "./graph/RunLine";
import { TraceDetails } from "./graph/TraceDetails";
import { useCamera } from "./graph/useCamera";
import { useColumns } from "./graph/useColumns";
import { useWatchedRun } from "./graph/useWatchedRun";
import { Icon } from "./Icon";
import { useNavigation } from "./navigation";
import { ProblemNotice } from "./Notice";
import { LeftOutNotice } from "./run/LeftOut";
import { isActive } from "./run/looks";
import { useAction } from "./useAction";
import { useClient } from "./useCall";

/** A branch's datasets and transformations. It follows any run step by step. */
export function GraphView({ graph, refresh }: { graph: GraphInfo; refresh: () => Promise<void> }) {
  const client = useClient();
  const { open } = useNavigation();
  const action = useAction();
  const { on, role, running } = graph;
  const [runId, setRunId] = useState(running ?? undefined);
  useEffect(() => setRunId((last) => running ?? last), [running]);
  const run = useWatchedRun(runId);
  const [chosen, setChosen] = useState<string>();
  const [isolated, setIsolated] = useState<string>();
  const [search, setSearch] = useState("");
  const creating = useOpened<true>("The new transformation's form", (_, close) => (
    <NewTransformation on={on} onClose={close} />
  ));

  const nodes = useMemo(() => {
    const kept = graph.nodes.some(({ name }) => name === isolated) && lineageOf(graph.nodes, isolated ?? "");
    // In a draft everything is new, so the mark would say nothing.
    return graph.nodes
      .filter(({ name }) => !kept || kept.has(name))
      .map((node) => ({ ...node, changed: node.changed && role === "branch" }));
  }, [graph, isolated, role]);
  const columns = useColumns(on);
  const { opened, trace, follow } = columns;
  const layout = useMemo(
    () => layOut(nodes, new Map([...opened].map(([name, expected]) => [name, heightOf(expected)]))),
    [nodes, opened],
  );
  const home =
    nodes.find(({ name }) => name === isolated) ?? nodes.find(({ changed }) => changed) ?? nodes[0];
  const camera = useCamera(layout, layout.boxes.get(home?.name ?? ""));
  const node = trace ? undefined : nodes.find(({ name }) => name === chosen);
  const selected = node?.name;
  // A failure stays while another node is selected, so that selecting does not move the graph under the pointer.
  const failing = node?.failed ? node : nodes.find(({ failed }) => failed);
  const found = useMemo(
    () => (search.trim() ? nodes.filter((each) => matches(each, search)).map(({ name }) => name) : undefined),
    [nodes, search],
  );
  const lit = useMemo(() => {
    const named = found ?? (trace && [...trace.links.keys(), ...trace.info.writers]);
    return named ? new Set(named) : selected ? lineageOf(nodes, selected) : undefined;
  }, [found, trace, nodes, selected]);
  const outcomes = useMemo(() => {
    const live = run && isActive(run.status) && run.kind !== "rehearsal";
    return new Map(live ? run.steps.map((step) => [step.name, step.outcome]) : []);
  }, [run]);

  const start = (...targets: string[]) =>
    action.perform(async () => setRunId((await client.call("run.start", { on, targets })).id));
  const select = (name?: string) => {
    follow();
    setChosen(name);
  };
  const goToNextMatch = () => {
    const next = found?.[(found.indexOf(selected ?? "") + 1) % found.length];
    const box = layout.boxes.get(next ?? "");
    if (box) {
      select(next);
      camera.reveal(box);
    }
  };
  const isolate = (name?: string) => {
    setIsolated(name);
    camera.release();
  };
  const openNode = (name: string) =>
    open({ view: nodes.find((each) => each.name === name)?.language ? "code" : "dataset", at: { on, name } });

  return (
    <section {...OWN_KEYS} class="bf-View bf-Graph" aria-label={`Graph of ${on.dataflow}`}>
      <header class="bf-Header">
        <Icon name="graph" />
        <span class="bf-Header-title">Graph</span>
        <span class="bf-Header-facts">
          {counted(graph.nodes.filter((each) => each.language).length, "transformation")}
        </span>
        {run && <RunLine run={run} />}
        <Place on={on} role={role} />
      </header>
      <div class="bf-Actions">
        <Button title="Run all that is stale or not run" disabled={action.busy} onClick={() => start()}>
          <Icon name="play" /> Run what is stale
        </Button>
        <Button
          look="plain"
          expanded={creating.isOpen}
          onClick={() => creating.open(creating.isOpen ? undefined : true)}
        >
          <Icon name="add" /> New transformation
        </Button>
        {client.upload && (
          <Button look="plain" onClick={() => open({ view: "import", at: { on } })}>
            <Icon name="upload" /> Import a file
          </Button>
        )}
        <span class="bf-Header-end">
          {nodes.length < graph.nodes.length && (
            <Button onClick={() => isolate()}>Show the whole graph</Button>
          )}
          {found && (
            <Button
              look="plain"
              title="Go to the next (Enter)"
              disabled={found.length === 0}
              onClick={goToNextMatch}
            >
              {found.length} found <Icon name="next" />
            </Button>
          )}
          <span class="bf-Graph-search" onKeyDown={({ key }) => key === "Enter" && goToNextMatch()}>
            <TextInput
              label="Search the graph"
              placeholder="Find a name, or “stale”"
              value={search}
              onChange={setSearch}
            />
          </span>
        </span>
      </div>
      <LeftOutNotice
        steps={graph.left_out}
        busy={action.busy || running !== null}
        onRun={(targets) => start(...targets)}
      />
      {action.problem && <ProblemNotice problem={action.problem} />}
      {columns.problem && <ProblemNotice problem={columns.problem} />}
      {creating.form}
      <Canvas
        {...{ camera, nodes, layout, outcomes, selected, lit, columns }}
        onSelect={select}
        onOpen={openNode}
      />
      {trace ? (
        <TraceDetails info={trace.info} follow={follow} />
      ) : node ? (
        <NodeActions
          key={node.name}
          graph={graph}
          node={node}
          onRun={start}
          onChanged={refresh}
          onCorrected={setChosen}
        >
          <Checkbox
            checked={isolated === node.name}
            onChange={(only) => isolate(only ? node.name : undefined)}
          >
            Only its lineage
          </Checkbox>
        </NodeActions>
      ) : (
        <div class="bf-Graph-details bf-Empty">
          {nodes.length > 0
            ? "Select a node to preview, edit or run it. Its arrow shows its columns. Drag to pan, and hold Ctrl while scrolling to zoom."
            : "This dataflow is empty. Import a file, then write a transformation that reads it."}
        </div>
      )}
      {failing?.failed && <NodeFailure name={failing.name} failure={failing.failed} />}
    </section>
  );
}
