import { render } from "preact";
import { useLayoutEffect } from "preact/hooks";

import type { Client } from "../api/client";
import type { BranchRef, DataflowInfo, Identity } from "../api/types";
import { Role } from "./Badge";
import { Button } from "./controls/Button";
import { IconButton } from "./controls/IconButton";
import { Picker } from "./controls/Picker";
import { Icon } from "./Icon";
import { NavigationContext, type Navigation } from "./navigation";
import { Loading, Notice, ProblemNotice } from "./Notice";
import { RevisionContext, useRevision } from "./live";
import { RequestItem } from "./sidebar/records";
import type { SidebarState, SidebarWork } from "./sidebar/state";
import { ChangeUser, NewDataflow } from "./sidebar/tasks";
import { Workspace } from "./sidebar/Workspace";
import { UnsavedContext } from "./unsaved";
import { ClientContext, useAnswer } from "./useCall";

export interface SidebarHost extends Navigation {
  readonly client: Client;
  readonly state: SidebarState;
  /** Who the user is, and what waits for them. The host follows it even while the sidebar is closed. */
  readonly identity: Identity | undefined;
  readonly work: SidebarWork;
  /** It asks first if that would take away a form with unsaved text. */
  readonly change: (change: Partial<SidebarState>) => void;
  /** For when the chosen branch is gone, so that there is nothing to stay on. */
  readonly moveTo: (on: BranchRef | null) => void;
  readonly become: (user: string) => Promise<void>;
  readonly openTour: () => void;
}

export function showSidebar(element: HTMLElement, host: SidebarHost): void {
  render(
    <ClientContext.Provider value={host.client}>
      <NavigationContext.Provider value={host}>
        <UnsavedContext.Provider value={host.work.task}>
          <Sidebar host={host} element={element} />
        </UnsavedContext.Provider>
      </NavigationContext.Provider>
    </ClientContext.Provider>,
    element,
  );
}

/** The chosen branch or, once that is gone, the nearest thing to it. */
function nearest(dataflows: readonly DataflowInfo[], on: BranchRef | null): BranchRef | null {
  const own = dataflows.find(({ name }) => name === on?.dataflow);
  const dataflow = own ?? dataflows[0];
  if (on && own?.branches.includes(on.branch)) {
    return on;
  }
  return dataflow ? { dataflow: dataflow.name, branch: "main" } : null;
}

function Sidebar({ host, element }: { host: SidebarHost; element: Element }) {
  const { client, state, identity, change, moveTo } = host;
  const { on, task } = state;
  const revision = useRevision(client, element);
  const { lost, want } = revision;
  useLayoutEffect(want, [want]);
  // A branch may be chosen before its event arrives, so only a list read since can say that it is gone.
  const listed = useAnswer(`${revision.number} ${JSON.stringify(on)}`, () =>
    client.call("dataflow.list", {}),
  );
  const { result: dataflows, loading } = listed;
  useLayoutEffect(() => {
    if (dataflows && !loading && nearest(dataflows, on) !== on) {
      moveTo(nearest(dataflows, on));
    }
  }, [dataflows, loading, on, moveTo]);
  const dataflow = dataflows?.find(({ name }) => name === on?.dataflow);
  const problem = lost ?? listed.problem;
  const role = on?.branch !== "main" ? "branch" : dataflow?.deployed ? "production" : "draft";
  const onClose = () => change({ task: null });

  return (
    <section class="bf-View bf-Sidebar" aria-label="Branchflow">
      <RevisionContext.Provider value={revision}>
        <header class="bf-Sidebar-heading">
          Branchflow
          {identity && (
            <Button
              look="plain"
              title={identity.verified ? "Signed in through JupyterHub" : "Change your name"}
              disabled={identity.verified}
              onClick={() => change({ task: "user" })}
            >
              <Icon name="user" /> <span class="bf-Clipped">{identity.user}</span>
            </Button>
          )}
        </header>
        {problem && (
          <ProblemNotice problem={problem} tone="warning" onRetry={lost ? undefined : listed.retry} />
        )}
        {task === "user" && identity && (
          <ChangeUser user={identity.user} onBecome={host.become} onClose={onClose} />
        )}
        {identity && <Inbox identity={identity} />}
        {on && dataflows && dataflow && (
          <div class="bf-Sidebar-pickers">
            <span class="bf-Field-label">Dataflow</span>
            <div class="bf-Sidebar-row">
              <Picker
                label="Dataflow"
                value={on.dataflow}
                options={dataflows.map(({ name }) => name)}
                onChange={(name) => change({ on: { dataflow: name, branch: "main" }, task: null })}
              />
              <IconButton icon="add" label="New dataflow" onClick={() => change({ task: "dataflow" })} />
            </div>
            <span class="bf-Field-label">Branch</span>
            <div class="bf-Sidebar-row">
              <Picker
                label="Branch"
                value={on.branch}
                options={dataflow.branches}
                onChange={(branch) => change({ on: { ...on, branch }, task: null })}
              />
              <Role role={role} />
            </div>
          </div>
        )}
        {task === "dataflow" && (
          <NewDataflow onCreated={(created) => change({ on: created })} onClose={onClose} />
        )}
        {on && dataflow ? (
          <Workspace
            key={JSON.stringify(on)}
            on={on}
            dataflow={dataflow}
            tab={state.tab}
            task={task}
            tabWork={host.work.tab}
            onChange={change}
          />
        ) : dataflows?.length === 0 && !on ? (
          task !== "dataflow" && (
            <div class="bf-Sidebar-welcome">
              <Icon name="graph" />
              <span>
                A dataflow is a graph of datasets and the transformations that write them. This project has
                none yet.
              </span>
              <Button look="primary" onClick={() => change({ task: "dataflow" })}>
                Create a dataflow
              </Button>
              <Button onClick={host.openTour}>Take the tour</Button>
            </div>
          )
        ) : (
          !problem && <Loading />
        )}
      </RevisionContext.Provider>
    </section>
  );
}

function Inbox({ identity: { inbox, notices } }: { identity: Identity }) {
  return inbox.length + notices.length === 0 ? null : (
    <section class="bf-Inbox" aria-label="Inbox">
      <div class="bf-Sidebar-heading">Waiting for you</div>
      <ul class="bf-Items">
        {inbox.map((request) => (
          <RequestItem key={request.id} request={request} />
        ))}
      </ul>
      {notices.map((notice) => (
        <Notice key={notice} tone="warning">
          {notice}
        </Notice>
      ))}
    </section>
  );
}
