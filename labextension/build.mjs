// Compiles `src/` for its two hosts. `jupyter-builder` then turns `lib/` into the prebuilt Lab extension.
import { readFile, writeFile } from "node:fs/promises";

import { build } from "esbuild";

const bundles = "../src/branchflow_jupyter/widgets/bundles";
const shared = { bundle: true, format: "esm", target: "es2022", logLevel: "warning" };

const [, { metafile }] = await Promise.all([
  build({ ...shared, entryPoints: ["src/index.ts"], outdir: "lib", packages: "external" }),
  build({
    ...shared,
    entryPoints: {
      bridge: "src/notebook/bridge.ts",
      editor: "src/editor/index.ts",
      view: "src/notebook/view.ts",
      views: "style/index.css",
    },
    outdir: bundles,
    minify: true,
    metafile: true,
  }),
]);

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [],
);
const licences = [...new Set(packages)]
  .sort()
  .map(async (name) => `${name}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`);
await writeFile(`${bundles}/LICENSES.txt`, (await Promise.all(licences)).join("\n\n"));
