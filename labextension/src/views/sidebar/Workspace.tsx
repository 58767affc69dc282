import type { BranchRef, DataflowInfo } from "../../api/types";
import { NewTransformation } from "../authoring/NewTransformation";
import { Tabs } from "../controls/Tabs";
import { UnsavedContext, type Unsaved } from "../unsaved";
import { Alerts } from "./Alerts";
import { BranchActions } from "./BranchActions";
import { Branches } from "./Branches";
import { Clusters } from "./Clusters";
import { Connections } from "./Connections";
import { Library } from "./Library";
import { Executions, Requests, Versions } from "./records";
import { Schedule } from "./Schedule";
import { SharedCode } from "./SharedCode";
import { TAB_ICONS, TABS, type SidebarState } from "./state";
import { Deploy, NewBranch } from "./tasks";
import { Variables } from "./Variables";

interface Props extends Pick<SidebarState, "tab" | "task"> {
  readonly on: BranchRef;
  readonly dataflow: DataflowInfo;
  readonly tabWork: Unsaved;
  readonly onChange: (change: Partial<SidebarState>) => void;
}

/** The part of the sidebar that is about the chosen branch. */
export function Workspace({ on, dataflow, tab, task, tabWork, onChange }: Props) {
  const onClose = () => onChange({ task: null });
  const select = (chosen: BranchRef) => onChange({ on: chosen });
  return (
    <>
      <BranchActions on={on} deployed={dataflow.deployed} onTask={(next) => onChange({ task: next })} />
      {task === "branch" && (
        <NewBranch on={on} branches={dataflow.branches} onCreated={select} onClose={onClose} />
      )}
      {task === "deploy" && <Deploy on={on} deployed={dataflow.deployed} onClose={onClose} />}
      {task === "transformation" && <NewTransformation on={on} onClose={onClose} />}
      <Tabs names={TABS} icons={TAB_ICONS} current={tab} onChange={(next) => onChange({ tab: next })} />
      <div role="tabpanel" aria-label={tab}>
        {tab !== "Cluster and schedule" && tab !== "Tests and shared code" && (
          <div class="bf-Sidebar-heading">{tab}</div>
        )}
        <UnsavedContext.Provider value={tabWork}>
          {" "}
          {tab === "Branches" && <Branches on={on} dataflow={dataflow} onSelect={select} />}
          {tab === "Variables" && (
            <>
              <Variables on={on} />
              <Connections on={on} />
            </>
          )}
          {tab === "Tests and shared code" && <SharedCode on={on} />}
          {tab === "Cluster and schedule" && (
            <>
              <Clusters on={on} />
              <Schedule on={on} />
            </>
          )}
          {tab === "Alerts" && <Alerts on={on} />}
          {tab === "Versions" && <Versions on={on} />}
          {tab === "Executions" && <Executions on={on} />}
          {tab === "Requests" && <Requests on={on} />}
          {tab === "Library" && <Library />}
        </UnsavedContext.Provider>
      </div>
    </>
  );
}
