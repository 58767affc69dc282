// Compiles `src/` for its two hosts. `jupyter-builder` then turns `lib/` into the prebuilt Lab extension.
import { copyFile } from "node:fs/promises";

import { build } from "esbuild";

const bundles = "../src/branchflow_jupyter/widgets/bundles";
const shared = { bundle: true, format: "esm", target: "es2022", logLevel: "warning" };

await Promise.all([
  build({ ...shared, entryPoints: ["src/index.ts"], outdir: "lib", packages: "external" }),
  build({
    ...shared,
    entryPoints: {
      bridge: "src/notebook/bridge.tsx",
      view: "src/notebook/view.ts",
      views: "style/index.css",
    },
    outdir: bundles,
    minify: true,
  }),
]);
await copyFile("node_modules/preact/LICENSE", `${bundles}/LICENSE-preact.txt`);
