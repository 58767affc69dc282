/** The registry of screens. A host needs nothing else from the views. */

import { render, type ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import type { Args, Client } from "../api/client";
import type {
  BranchDiff,
  BranchInfo,
  BranchRef,
  Change,
  DatasetInfo,
  GraphInfo,
  Problem,
  QueryInfo,
  RequestInfo,
  RunInfo,
  UpdateInfo,
} from "../api/types";
import { openSubject, type Subject, type SubjectAddress } from "./authoring/subject";
import { BranchDiffView } from "./BranchDiffView";
import { EditorsContext, type LoadEditors } from "./code/editors";
import { Button } from "./controls/Button";
import { DatasetView } from "./DatasetView";
import { compare, type Comparison, type DiffAddress } from "./diff/comparison";
import { DiffView } from "./DiffView";
import { GraphView } from "./GraphView";
import { ImportView } from "./ImportView";
import { NavigationContext, type Navigation } from "./navigation";
import { Loading, ProblemNotice } from "./Notice";
import { LinesAboveContext } from "./places";
import { QueryView } from "./QueryView";
import { RequestView } from "./RequestView";
import { FollowedRunView, RunView } from "./RunView";
import { openSubmission, SubmitView, type Submission } from "./SubmitView";
import { TransformationView } from "./TransformationView";
import { UpdateView } from "./UpdateView";
import { ClientContext, useAnswer, useClient } from "./useCall";
import { VersionView } from "./VersionView";

/** For each screen, the names that it loads itself from, and what it shows. Both are plain JSON. */
interface Subjects {
  dataset: { at: Args<"dataset.get">; value: DatasetInfo };
  query: { at: Args<"query">; value: QueryInfo };
  run: { at: { readonly id: number }; value: RunInfo };
  log: { at: Args<"run.log">; value: { readonly text: string } };
  problem: { at: Problem; value: Problem };
  submit: { at: { readonly on: BranchRef }; value: Submission };
  /** With `seen`, the identity that the user has already been shown, loading is only a glance. */
  request: { at: { readonly id: number; readonly seen?: string }; value: RequestInfo };
  update: { at: Args<"branch.preview_update">; value: UpdateInfo };
  diff: { at: DiffAddress; value: Comparison };
  "branch-diff": { at: Args<"diff.branch">; value: BranchDiff };
  graph: { at: Args<"graph">; value: GraphInfo };
  code: { at: SubjectAddress; value: Subject };
  import: { at: { readonly on: BranchRef }; value: BranchInfo };
  version: { at: Args<"version.changes">; value: Args<"version.changes"> & { changes: readonly Change[] } };
}

export type ScreenName = keyof Subjects;

/** A screen by its names or id. This is all that a panel needs to keep in order to come back. */
export type Address<N extends ScreenName = ScreenName> = {
  [Name in N]: { readonly view: Name; readonly at: Subjects[Name]["at"] };
}[N];

/** A screen with what it shows, as a cell's result has it. If it is `pushed`, the host sends each newer value. */
export type Given<N extends ScreenName = ScreenName> = {
  [Name in N]: { readonly view: Name; readonly value: Subjects[Name]["value"]; readonly pushed?: boolean };
}[N];

interface Screen<At, Value> {
  title(at: At): string;
  load(client: Client, at: At): Promise<Value>;
  /** `at` is there if the screen loaded itself. */
  draw(value: Value, how: { at?: At; pushed?: boolean }): ComponentChildren;
}

const SCREENS: { [Name in ScreenName]: Screen<Subjects[Name]["at"], Subjects[Name]["value"]> } = {
  dataset: {
    title: ({ name, on }) => `${name} on ${on.branch}`,
    load: (client, at) => client.call("dataset.get", at),
    draw: (dataset, { at }) => <DatasetView dataset={dataset} follow={at !== undefined} />,
  },
  query: {
    title: ({ on }) => `Query on ${on.branch}`,
    load: (client, at) => client.call("query", at),
    draw: (query) => <QueryView query={query} />,
  },
  run: {
    title: ({ id }) => `Run ${id}`,
    load: (client, { id }) => client.call("run.watch", { id }),
    draw: (run, { pushed }) => (pushed ? <RunView run={run} /> : <FollowedRunView run={run} />),
  },
  log: {
    title: ({ id, step }) => `Log of ${step} in run ${id}`,
    load: async (client, at) => ({ text: await client.call("run.log", at) }),
    draw: ({ text }) => (
      <div class="bf-View">
        <pre class="bf-Log" aria-label="Log" tabIndex={0}>
          {text || "Nothing has been printed."}
        </pre>
      </div>
    ),
  },
  problem: {
    title: ({ kind }) => kind,
    load: (_, problem) => Promise.resolve(problem),
    draw: (problem) => (
      <div class="bf-View">
        <ProblemNotice problem={problem} />
      </div>
    ),
  },
  submit: {
    title: ({ on }) => `Request from ${on.branch}`,
    load: openSubmission,
    draw: (submission) => <SubmitView {...submission} />,
  },
  request: {
    title: ({ id }) => `Request ${id}`,
    load: (client, { id, seen }) => client.call("request.show", { id, glance: seen !== undefined }),
    draw: (request, { at }) => <RequestView request={request} seen={at?.seen} />,
  },
  update: {
    title: ({ on }) => `Update ${on.branch}`,
    load: (client, at) => client.call("branch.preview_update", at),
    draw: (update, { at }) => <UpdateView update={update} preview={at !== undefined} />,
  },
  diff: {
    title: ({ name }) => `Diff of ${name}`,
    load: compare,
    draw: (comparison) => <DiffView comparison={comparison} />,
  },
  "branch-diff": {
    title: ({ on }) => `Diff of ${on.branch}`,
    load: (client, at) => client.call("diff.branch", at),
    draw: (diff) => <BranchDiffView diff={diff} />,
  },
  graph: {
    title: ({ on }) => `${on.dataflow} on ${on.branch}`,
    load: (client, at) => client.call("graph", at),
    draw: (graph) => <GraphView graph={graph} />,
  },
  code: {
    title: ({ name, on }) => `${name} on ${on.branch}`,
    load: openSubject,
    draw: (subject) => <TransformationView subject={subject} />,
  },
  import: {
    title: ({ on }) => `Import into ${on.branch}`,
    load: (client, at) => client.call("branch.get", at),
    draw: (branch) => <ImportView branch={branch} />,
  },
  version: {
    title: ({ number, on }) => `Version ${number} of ${on.branch}`,
    load: async (client, at) => ({ ...at, changes: await client.call("version.changes", at) }),
    draw: (version) => <VersionView {...version} />,
  },
};

export function titleOf<N extends ScreenName>({ view, at }: Address<N>): string {
  return SCREENS[view].title(at);
}

/** What a host gives the views. Screens that share one `client` also share one watch on the event log. */
export interface Host {
  readonly client: Client;
  readonly loadEditors: LoadEditors;
  /** Left out by a host with no panels. A screen then opens others beneath itself. */
  readonly open?: Navigation["open"];
  readonly openCell: Navigation["openCell"];
  /** Whether its screens are a cell's output, where lines of code are counted as in their cells. */
  readonly inCell?: boolean;
}

/** Shows a screen in `element`, in place of whatever was there. Null takes it away. */
export function showScreen(element: HTMLElement, host: Host, screen: Address | Given | null): void {
  render(
    screen && (
      <LinesAboveContext.Provider value={host.inCell ? 1 : 0}>
        <Hosted host={host} screen={screen} />
      </LinesAboveContext.Provider>
    ),
    element,
  );
}

function Hosted({ host, screen }: { host: Host; screen: Address | Given }) {
  const [beneath, setBeneath] = useState<Address>();
  return (
    <ClientContext.Provider value={host.client}>
      <EditorsContext.Provider value={host.loadEditors}>
        <NavigationContext.Provider value={{ open: host.open ?? setBeneath, openCell: host.openCell }}>
          {"at" in screen ? <Loaded key={JSON.stringify(screen)} address={screen} /> : given(screen)}
          {beneath && (
            <>
              <div class="bf-View bf-Beneath">
                <Button look="plain" onClick={() => setBeneath(undefined)}>
                  Close {titleOf(beneath)}
                </Button>
              </div>
              <Loaded key={JSON.stringify(beneath)} address={beneath} />
            </>
          )}
        </NavigationContext.Provider>
      </EditorsContext.Provider>
    </ClientContext.Provider>
  );
}

function given<N extends ScreenName>({ view, value, pushed }: Given<N>): ComponentChildren {
  return SCREENS[view].draw(value, { pushed });
}

function Loaded<N extends ScreenName>({ address: { view, at } }: { address: Address<N> }) {
  const client = useClient();
  const { result, problem, retry } = useAnswer(view, () => SCREENS[view].load(client, at));
  return result ? (
    <>{SCREENS[view].draw(result, { at })}</>
  ) : (
    <div class="bf-View">{problem ? <ProblemNotice problem={problem} onRetry={retry} /> : <Loading />}</div>
  );
}
