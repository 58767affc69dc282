import type { JupyterFrontEnd } from "@jupyterlab/application";
import { NotebookPanel } from "@jupyterlab/notebook";
import { Widget } from "@lumino/widgets";
import { render } from "preact";

import { problemOf } from "../api/client";
import type { BranchInfo, BranchRef } from "../api/types";
import { Icon } from "../views/Icon";
import type { Connection } from "./Connection";
import type { NotebookBranches } from "./NotebookBranches";

type Standing = BranchInfo["role"] | "deleted";

/** The status bar's item: the branch of the notebook in front. */
export class BranchStatus extends Widget {
  private readonly standings = new Map<string, Standing>();
  private turn = 0;

  constructor(
    private readonly shell: JupyterFrontEnd.IShell,
    private readonly branches: NotebookBranches,
    private readonly connection: Connection,
    private readonly onClick: (on: BranchRef) => void,
  ) {
    super();
    this.addClass("bf-StatusItem");
    const refresh = () => void this.refresh();
    shell.currentChanged?.connect(refresh);
    branches.changed.connect(refresh);
    connection.happened.connect((_, events) => {
      if (events?.some(({ action }) => /^(deploy|dataflow|branch|approval|request)\./.test(action)) ?? true) {
        refresh();
      }
    });
  }

  private async refresh(): Promise<void> {
    const turn = ++this.turn;
    const front = this.shell.currentWidget;
    const { on, gone } = (front instanceof NotebookPanel ? this.branches.of(front) : undefined) ?? {};
    if (!on) {
      render(null, this.node);
      return;
    }
    const key = JSON.stringify(on);
    this.draw(on, gone ? "deleted" : this.standings.get(key));
    const standing = await this.connection.client.call("branch.get", { on }).then(
      ({ role }): Standing => role,
      (error: unknown) => (problemOf(error).kind === "NotFound" ? "deleted" : undefined),
    );
    if (standing && turn === this.turn && !gone) {
      this.standings.set(key, standing);
      this.draw(on, standing);
    }
  }

  private draw(on: BranchRef, standing: Standing | undefined): void {
    render(
      <button
        type="button"
        data-standing={standing}
        title="This notebook's branch. Click to see it in the sidebar."
        onClick={() => this.onClick(on)}
      >
        <Icon name="branch" />
        <span class="bf-Clipped">
          {on.dataflow}: {on.branch}
        </span>
        {standing !== "branch" && <strong>{standing}</strong>}
      </button>,
      this.node,
    );
  }
}
