import type { JupyterFrontEnd } from "@jupyterlab/application";

import type { Navigation } from "../views/navigation";

const PARAMETER = "branchflow";

/** Opens the run or the request that an alert's link names, as `lab?branchflow=run-12`. */
export function followLink(app: JupyterFrontEnd, navigation: Navigation): void {
  const wanted = new URLSearchParams(location.search).get(PARAMETER) ?? "";
  const [, view, id] = /^(run|request)-(\d{1,15})$/.exec(wanted) ?? [];
  if (view === "run" || view === "request") {
    void app.restored.then(() => {
      // Or each reload would open it again.
      const url = new URL(location.href);
      url.searchParams.delete(PARAMETER);
      history.replaceState(history.state, "", url);
      navigation.open({ view, at: { id: Number(id) } });
    });
  }
}
