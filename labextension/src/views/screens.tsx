/** The registry of screens. A host needs nothing else from the views. */

import { render } from "preact";
import { useLayoutEffect } from "preact/hooks";

import type { Args, Client } from "../api/client";
import type {
  BranchDiff,
  BranchInfo,
  BranchRef,
  Change,
  DatasetInfo,
  DiffInfo,
  GraphInfo,
  Problem,
  QueryInfo,
  RequestInfo,
  RunInfo,
  UpdateInfo,
} from "../api/types";
import { followSubject, openSubject, type Subject, type SubjectAddress } from "./authoring/subject";
import { BranchDiffView } from "./BranchDiffView";
import { ChartsContext, type LoadCharts } from "./chart/charts";
import { EditorsContext, type LoadEditors } from "./code/editors";
import { Button } from "./controls/Button";
import { useOpened } from "./controls/useOpened";
import { Current, type Screen } from "./Current";
import { DatasetView } from "./DatasetView";
import { compare, type DiffAddress } from "./diff/comparison";
import { DiffView } from "./DiffView";
import { capitalized } from "./format";
import { GraphView } from "./GraphView";
import { RoomContext } from "./grid/usePaging";
import { ImportView } from "./ImportView";
import { RevisionContext, useRevision } from "./live";
import { LogView } from "./LogView";
import { NavigationContext, type Navigation } from "./navigation";
import { ProblemNotice } from "./Notice";
import { LinesAboveContext } from "./places";
import { openSql, type SqlAddress, type SqlStart } from "./query/start";
import { QueryView } from "./QueryView";
import { following, NamedContext } from "./renames";
import { RequestView } from "./RequestView";
import { FollowedRunView, RunView } from "./RunView";
import { openShared, type Shared, type SharedAddress } from "./sharedCode/subject";
import { SharedCodeView } from "./SharedCodeView";
import { SqlView } from "./SqlView";
import { openSubmission, SubmitView, type Submission } from "./SubmitView";
import { TestsView } from "./TestsView";
import { TransformationView } from "./TransformationView";
import { PAGE, Unsaved, UnsavedContext } from "./unsaved";
import { UpdateView } from "./UpdateView";
import { ClientContext } from "./useCall";
import { VersionView } from "./VersionView";

/** For each screen, the names that it loads itself from, and what it shows. Both are plain JSON. */
interface Subjects {
  dataset: { at: Args<"dataset.get">; value: DatasetInfo };
  query: { at: Args<"query">; value: QueryInfo };
  sql: { at: SqlAddress; value: SqlStart };
  run: { at: { readonly id: number }; value: RunInfo };
  log: { at: Args<"run.log">; value: Args<"run.log"> };
  problem: { at: Problem; value: Problem };
  submit: { at: { readonly on: BranchRef }; value: Submission };
  /** With `seen`, the identity that the user has already been shown, loading is only a glance. */
  request: { at: { readonly id: number; readonly seen?: string }; value: RequestInfo };
  update: { at: Args<"branch.preview_update">; value: UpdateInfo };
  diff: { at: DiffAddress; value: DiffInfo };
  "branch-diff": { at: Args<"diff.branch">; value: BranchDiff };
  graph: { at: Args<"graph">; value: GraphInfo };
  code: { at: SubjectAddress; value: Subject };
  shared: { at: SharedAddress; value: Shared };
  tests: { at: { readonly on: BranchRef }; value: { readonly on: BranchRef } };
  import: { at: { readonly on: BranchRef }; value: BranchInfo };
  version: { at: Args<"version.changes">; value: Args<"version.changes"> & { changes: readonly Change[] } };
}

export type ScreenName = keyof Subjects;

/** A screen by its names or id. This is all that a panel needs to keep in order to come back. */
export type Address<N extends ScreenName = ScreenName> = {
  [Name in N]: { readonly view: Name; readonly at: Subjects[Name]["at"] };
}[N];

/** A screen with what a cell gave. It stays current by its address or, if it is `pushed`, by the host's doing. */
export type Given<N extends ScreenName = ScreenName> = {
  [Name in N]: {
    readonly view: Name;
    readonly value: Subjects[Name]["value"];
    readonly at?: Subjects[Name]["at"];
    readonly pushed?: boolean;
  };
}[N];

const SCREENS: { [Name in ScreenName]: Screen<Subjects[Name]["at"], Subjects[Name]["value"]> } = {
  dataset: {
    title: ({ name, on }) => `${name} on ${on.branch}`,
    load: (client, at, last) =>
      following(client, last ?? at, (name) => client.call("dataset.get", { ...at, name })),
    draw: (dataset, { refresh }) => <DatasetView dataset={dataset} refresh={refresh} />,
  },
  query: {
    title: ({ on }) => `Query on ${on.branch}`,
    load: (client, at, last) => client.call("query", { ...at, kept: last?.rows.token }),
    answer: true,
    draw: (query) => <QueryView query={query} />,
  },
  sql: {
    title: ({ on, dataset }) => `Query ${dataset ? `of ${dataset} ` : ""}on ${on.branch}`,
    load: openSql,
    draw: (start) => <SqlView {...start} />,
  },
  run: {
    once: true,
    title: ({ id }) => `Run ${id}`,
    load: (client, { id }) => client.call("run.watch", { id }),
    draw: (run, { pushed }) => (pushed ? <RunView run={run} /> : <FollowedRunView run={run} />),
  },
  log: {
    once: true,
    title: ({ id, step }) => `Log of ${step} in run ${id}`,
    load: (_, at) => Promise.resolve(at),
    draw: (at) => <LogView {...at} />,
  },
  problem: {
    once: true,
    title: ({ kind }) => kind,
    load: (_, problem) => Promise.resolve(problem),
    draw: (problem) => (
      <div class="bf-View">
        <ProblemNotice problem={problem} />
      </div>
    ),
  },
  submit: {
    once: true,
    title: ({ on }) => `Request from ${on.branch}`,
    load: openSubmission,
    draw: (submission) => <SubmitView {...submission} />,
  },
  request: {
    once: true,
    title: ({ id }) => `Request ${id}`,
    load: (client, { id, seen }) => client.call("request.show", { id, glance: seen !== undefined }),
    draw: (request, { at }) => <RequestView request={request} seen={at?.seen} />,
  },
  update: {
    once: true,
    title: ({ on }) => `Update ${on.branch}`,
    load: (client, at) => client.call("branch.preview_update", at),
    draw: (update, { at }) => <UpdateView update={update} preview={at !== undefined} />,
  },
  diff: {
    title: ({ name }) => `Diff of ${name}`,
    load: (client, at) =>
      "id" in at ? compare(client, at) : following(client, at, (name) => compare(client, { ...at, name })),
    answer: true,
    draw: (info, { at }) =>
      at && <DiffView comparison={{ at: "id" in at ? at : { ...at, name: info.dataset }, info }} />,
  },
  "branch-diff": {
    title: ({ on }) => `Diff of ${on.branch}`,
    load: (client, at) => client.call("diff.branch", { ...at, reuse: true }),
    answer: true,
    draw: (diff) => <BranchDiffView diff={diff} />,
  },
  graph: {
    title: ({ on }) => `${on.dataflow} on ${on.branch}`,
    load: (client, at) => client.call("graph", at),
    draw: (graph, { refresh }) => <GraphView graph={graph} refresh={refresh} />,
  },
  code: {
    once: true,
    title: ({ name, on }) => `${name} on ${on.branch}`,
    load: (client, at) => (at.language ? openSubject : followSubject)(client, at),
    draw: (subject) => <TransformationView subject={subject} />,
  },
  shared: {
    once: true,
    title: ({ kind, name, on }) => `${capitalized(kind)} ${name} on ${on.branch}`,
    load: openShared,
    draw: (shared) => <SharedCodeView shared={shared} />,
  },
  tests: {
    once: true,
    title: ({ on }) => `Tests on ${on.branch}`,
    load: (_, at) => Promise.resolve(at),
    draw: (at) => <TestsView {...at} />,
  },
  import: {
    once: true,
    title: ({ on }) => `Import into ${on.branch}`,
    load: (client, at) => client.call("branch.get", at),
    draw: (branch) => <ImportView branch={branch} />,
  },
  version: {
    once: true,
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
  readonly loadCharts: LoadCharts;
  /** Left out by a host with no panels. A screen then opens others beneath itself. */
  readonly open?: Navigation["open"];
  readonly openCell: Navigation["openCell"];
  /** Told what the screen's dataset is called, which a rename changes. */
  readonly onNamed?: (name: string) => void;
  /** Whether its screens are a cell's output, where lines of code are counted as in their cells. */
  readonly inCell?: boolean;
  /** Whether the element has a height of its own, which a screen is to fill. */
  readonly tall?: boolean;
}

const UNSAVED = new WeakMap<Element, Unsaved>();

/** The unsaved work of the screens in `element`. A host guards by it whatever would take them away. */
export function unsavedIn(element: Element): Unsaved {
  const unsaved = UNSAVED.get(element) ?? new Unsaved();
  UNSAVED.set(element, unsaved);
  return unsaved;
}

/** Shows a screen in `element`, in place of whatever was there. Null takes it away. */
export function showScreen(element: HTMLElement, host: Host, screen: Address | Given | null): void {
  render(
    screen && (
      <LinesAboveContext.Provider value={host.inCell ? 1 : 0}>
        <UnsavedContext.Provider value={unsavedIn(element)}>
          <Hosted element={element} host={host} screen={screen} />
        </UnsavedContext.Provider>
      </LinesAboveContext.Provider>
    ),
    element,
  );
}

function Hosted({ element, host, screen }: { element: HTMLElement; host: Host; screen: Address | Given }) {
  const revision = useRevision(host.client, element);
  useLayoutEffect(() => PAGE.hold(unsavedIn(element)), [element]);
  const beneath = useOpened<Address>("The screen beneath", (address) => (
    <>
      <div class="bf-View bf-Beneath">
        <Button look="plain" onClick={() => beneath.open()}>
          Close {titleOf(address)}
        </Button>
      </div>
      <Shown screen={address} />
    </>
  ));
  return (
    <ClientContext.Provider value={host.client}>
      <RevisionContext.Provider value={revision}>
        <EditorsContext.Provider value={host.loadEditors}>
          <ChartsContext.Provider value={host.loadCharts}>
            <NavigationContext.Provider value={{ open: host.open ?? beneath.open, openCell: host.openCell }}>
              <RoomContext.Provider value={host.tall ? element : null}>
                <NamedContext.Provider value={host.onNamed}>
                  <Shown key={JSON.stringify([screen.view, screen.at])} screen={screen} />
                </NamedContext.Provider>
              </RoomContext.Provider>
              {beneath.form}
            </NavigationContext.Provider>
          </ChartsContext.Provider>
        </EditorsContext.Provider>
      </RevisionContext.Provider>
    </ClientContext.Provider>
  );
}

function Shown<N extends ScreenName>({ screen }: { screen: Address<N> | Given<N> }) {
  const { view, at, value, pushed } = screen as Partial<Subjects[N]> & { view: N; pushed?: boolean };
  return at ? (
    <Current screen={SCREENS[view]} at={at} first={value} />
  ) : (
    <>{value && SCREENS[view].draw(value, { pushed, refresh: () => Promise.resolve() })}</>
  );
}
