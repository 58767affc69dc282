import { LabIcon } from "@jupyterlab/ui-components";

import { PATHS, type IconName } from "../views/Icon";

const made = new Map<IconName, LabIcon>();

/** One of the views' icons, in the colour that the theme gives JupyterLab's own. */
export function labIcon(name: IconName): LabIcon {
  const path = `<path class="jp-icon3" stroke="#616161" stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round" d="${PATHS[name]}"/>`;
  const icon =
    made.get(name) ??
    new LabIcon({
      name: `branchflow:${name}`,
      svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 16 16" fill="none">${path}</svg>`,
    });
  made.set(name, icon);
  return icon;
}
