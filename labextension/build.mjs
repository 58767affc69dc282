// Compiles `src/` for its two hosts. `jupyter-builder` then turns `lib/` into the prebuilt Lab extension.
import { readFile, writeFile } from "node:fs/promises";

import { build } from "esbuild";

const bundles = "../src/branchflow_jupyter/widgets/bundles";
const shared = { bundle: true, format: "esm", target: "es2022", logLevel: "warning" };

// The tour travels inside the extension, so that an installed wheel has it too.
const tour = JSON.parse(await readFile("../notebooks/01-tour.ipynb", "utf8"));
for (const cell of tour.cells.filter(({ cell_type }) => cell_type === "code")) {
  Object.assign(cell, { outputs: [], execution_count: null, metadata: {} });
}

// Our editor brings its own CodeMirror, since the merge view may need a newer one than JupyterLab shares.
const editorApart = {
  name: "editor-apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\.\/editor$/ }, () => ({ path: "./editor.js", external: true })),
};

const [, , { metafile }] = await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/index.ts"],
    outdir: "lib",
    packages: "external",
    plugins: [editorApart],
    define: { TOUR: JSON.stringify(tour) },
  }),
  build({ ...shared, entryPoints: { editor: "src/editor/index.ts" }, outdir: "lib" }),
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
