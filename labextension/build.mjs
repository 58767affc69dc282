// Compiles `src/` for its two hosts. `jupyter-builder` then turns `lib/` into the prebuilt Lab extension.
import { readdir, readFile, writeFile } from "node:fs/promises";

import { build } from "esbuild";

const bundles = "../src/branchflow_jupyter/widgets/bundles";
const shared = { bundle: true, format: "esm", target: "es2022", logLevel: "warning" };

// The tour travels inside the extension, so that an installed wheel has it too.
const tour = JSON.parse(await readFile("../notebooks/01-tour.ipynb", "utf8"));
for (const cell of tour.cells.filter(({ cell_type }) => cell_type === "code")) {
  Object.assign(cell, { outputs: [], execution_count: null, metadata: {} });
}

// These are loaded on demand. Our editor brings its own CodeMirror, since the merge view may need a newer
// one than JupyterLab shares.
const libraries = { chart: "src/chart/index.ts", editor: "src/editor/index.ts" };
const librariesApart = {
  name: "libraries-apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\.\/(chart|editor)$/ }, ({ path }) => ({
      path: `${path.slice(1)}.js`,
      external: true,
    })),
};

const [, , { metafile }] = await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/index.ts"],
    outdir: "lib",
    packages: "external",
    plugins: [librariesApart],
    define: { TOUR: JSON.stringify(tour) },
  }),
  build({ ...shared, entryPoints: libraries, outdir: "lib" }),
  build({
    ...shared,
    entryPoints: {
      ...libraries,
      bridge: "src/notebook/bridge.ts",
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
const licences = [...new Set(packages)].sort().map(async (name) => {
  const file = (await readdir(`node_modules/${name}`)).find((each) => each.startsWith("LICENSE"));
  return `${name}\n\n${await readFile(`node_modules/${name}/${file}`, "utf8")}`;
});
await writeFile(`${bundles}/LICENSES.txt`, (await Promise.all(licences)).join("\n\n"));
