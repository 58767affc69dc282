import type { JupyterFrontEnd } from "@jupyterlab/application";
import { showErrorMessage, type ICommandPalette } from "@jupyterlab/apputils";
import type { ILauncher } from "@jupyterlab/launcher";

import { problemOf } from "../api/client";
import type { BranchRef } from "../api/types";
import type { Navigation } from "../views/navigation";
import type { Task } from "../views/sidebar/state";
import type { Connection } from "./Connection";
import { labIcon } from "./icons";
import type { SidebarPanel } from "./SidebarPanel";
import { openTour } from "./tour";

export const TOUR_COMMAND = "branchflow:tour";

interface Parts {
  readonly sidebar: SidebarPanel;
  readonly connection: Connection;
  readonly navigation: Navigation;
  readonly palette: ICommandPalette | null;
  readonly launcher: ILauncher | null;
}

/** The palette's commands, which act on the branch that the sidebar has chosen, and the launcher's card. */
export function addCommands(
  app: JupyterFrontEnd,
  { sidebar, connection, navigation, palette, launcher }: Parts,
): void {
  const complain = (error: unknown) => {
    const { message, hint } = problemOf(error);
    return showErrorMessage("Branchflow", [message, hint].filter(Boolean).join(" "));
  };
  const begin = (task: Task | null) => {
    app.shell.activateById(sidebar.id);
    sidebar.change({ task });
  };
  const add = (name: string, label: () => string, execute: () => unknown, isEnabled = () => true) => {
    const command = `branchflow:${name}`;
    app.commands.addCommand(command, {
      label,
      execute,
      isEnabled,
      describedBy: { args: { type: "object" } },
    });
    palette?.addItem({ command, category: "Branchflow" });
  };
  /** Its label names the branch, since the sidebar may be closed. */
  const addForBranch = (name: string, label: string, execute: (on: BranchRef) => unknown) =>
    add(
      name,
      () =>
        sidebar.state.on ? `${label} (${sidebar.state.on.dataflow}: ${sidebar.state.on.branch})` : label,
      () => sidebar.state.on && execute(sidebar.state.on),
      () => sidebar.state.on !== null,
    );
  const screen =
    (view: "graph" | "tests" | "sql" | "import" | "submit" | "update" | "branch-diff") => (on: BranchRef) =>
      navigation.open({ view, at: { on } });

  add(
    "sidebar",
    () => "Show the Branchflow Sidebar",
    () => begin(null),
  );
  add(
    "new-dataflow",
    () => "New Dataflow…",
    () => begin("dataflow"),
  );
  addForBranch("graph", "Show the Graph", screen("graph"));
  addForBranch("query", "Query…", screen("sql"));
  addForBranch("import", "Import a File…", screen("import"));
  addForBranch("new-transformation", "New Transformation…", () => begin("transformation"));
  addForBranch("tests", "Run the Tests", screen("tests"));
  addForBranch("new-branch", "Create a Branch…", () => begin("branch"));
  addForBranch("deploy", "Deploy…", () => begin("deploy"));
  addForBranch("diff", "Compare with Production", screen("branch-diff"));
  addForBranch("update", "Update from Production…", screen("update"));
  addForBranch("submit", "Submit a Request…", screen("submit"));
  addForBranch("run", "Run What Is Stale", (on) =>
    connection.client
      .call("run.start", { on })
      .then(({ id }) => navigation.open({ view: "run", at: { id } }), complain),
  );

  app.commands.addCommand(TOUR_COMMAND, {
    label: "Branchflow Tour",
    caption: "Build, branch and merge a pipeline in five minutes",
    icon: labIcon("branch"),
    describedBy: { args: { type: "object", properties: { cwd: { type: "string" } } } },
    execute: ({ cwd }) => openTour(app, typeof cwd === "string" ? cwd : "").catch(complain),
  });
  palette?.addItem({ command: TOUR_COMMAND, category: "Branchflow" });
  launcher?.add({ command: TOUR_COMMAND, category: "Other", rank: 10 });
}
