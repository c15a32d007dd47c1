// Bundles `src/` into `dist/`, which is committed. With --check, fails if `dist/` is out of date.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";

const web = fileURLToPath(new URL("..", import.meta.url));
const read = (...path: string[]) => readFileSync(join(web, ...path), "utf8");

/** Makes the module that `src/shared-files.d.ts` declares. */
const sharedFiles: Plugin = {
  name: "shared-files",
  setup(bundler) {
    bundler.onResolve({ filter: /^shared-files$/ }, ({ path }) => ({ path, namespace: "shared" }));
    bundler.onLoad({ filter: /^/, namespace: "shared" }, () => {
      const files = readdirSync(join(web, "../queries"))
        .filter((file) => file.endsWith(".rq"))
        .sort();
      const queries = files.map((file) => [basename(file, ".rq"), read("../queries", file)]);
      const lines = (file: string) => read("../plugin/src/graph", file).trim().split(/\s+/);
      const shared = {
        stored: Object.fromEntries(queries),
        explainQuery: read("../plugin/src/explain.rq"),
        nameProperties: ["names.txt", "titles.txt"].flatMap(lines),
      };
      return { contents: JSON.stringify(shared), loader: "json" };
    });
  },
};

function licences(inputs: string[]): string {
  const packages = new Set(
    inputs.flatMap((input) => input.match(/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? []),
  );
  const notice = (name: string) => {
    const { version } = JSON.parse(read("node_modules", name, "package.json"));
    return `== ${name} ${version} ==\n\n${read("node_modules", name, "LICENSE").trim()}\n`;
  };
  return ["The review page holds code from these packages.\n", ...[...packages].sort().map(notice)].join(
    "\n",
  );
}

const { outputFiles, metafile } = await build({
  absWorkingDir: web,
  entryPoints: [
    { in: "src/main.tsx", out: "page" },
    { in: "src/styles/page.css", out: "page" },
    { in: "src/editor/codemirror.ts", out: "editor" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  banner: { js: "/* Third-party notices: licences.txt */" },
  plugins: [sharedFiles],
  metafile: true,
  write: false,
});

const files: [string, string][] = [
  ...outputFiles.map(({ path, text }): [string, string] => [basename(path), text]),
  ["index.html", read("src/index.html")],
  ["icon.svg", read("src/icon.svg")],
  ["licences.txt", licences(Object.keys(metafile.inputs))],
];

mkdirSync(join(web, "dist"), { recursive: true });
for (const [name, content] of files) {
  if (!process.argv.includes("--check")) {
    writeFileSync(join(web, "dist", name), content);
  } else if (read("dist", name) !== content) {
    console.error(`web/dist/${name} is out of date; run \`make page\``);
    process.exitCode = 1;
  }
}
