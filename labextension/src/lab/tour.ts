import type { JupyterFrontEnd } from "@jupyterlab/application";
import { PathExt } from "@jupyterlab/coreutils";

/** `notebooks/01-tour.ipynb` without its outputs, which `build.mjs` puts here. */
declare const TOUR: object;
const NAME = "branchflow-tour.ipynb";

/** Opens the user's copy of the tour in `folder`, and makes one if there is none. */
export async function openTour(
  { commands, serviceManager: { contents } }: JupyterFrontEnd,
  folder: string,
): Promise<void> {
  const path = PathExt.join(folder, NAME);
  const files = (await contents.get(folder, { content: true })).content as readonly { name: string }[];
  if (!files.some(({ name }) => name === NAME)) {
    await contents.save(path, { type: "notebook", format: "json", content: TOUR });
  }
  await commands.execute("docmanager:open", { path });
}
