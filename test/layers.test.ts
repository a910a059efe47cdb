import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";

const uses = (from) => `import { thing } from "${from}";\n\nexport const copy = thing;\n`;

const FORBIDDEN = {
  "lib/node.ts": uses("node:fs"),
  "lib/server.ts": uses("@/server/git/git"),
  "lib/relative.ts": uses("../server/git/git"),
  "lib/view.ts": uses("@/components/ui/button"),
  "server/git/driver.ts": uses("@/server/driver/driver"),
  "server/store/relative.ts": uses("../driver/driver"),
  "server/forge/operations.ts": uses("@/server/operations/define"),
  "server/driver/operations.ts": uses("@/server/operations/define"),
  "server/operations/edge.ts": uses("@/server/cli/edge"),
  "server/web/view.ts": uses("@/components/ui/button"),
  "components/value.ts": uses("@/server/git/git"),
  "components/relative.ts": uses("../server/git/git"),
  "components/again.ts": 'export { thing } from "@/server/git/git";\n',
  "app/later.ts": 'export const later = import("@/server/git/git");\n',
  "app/node.ts": uses("node:fs"),
};

const ALLOWED = {
  "lib/fine.ts": uses("@/lib/words"),
  "server/git/fine.ts": uses("@/server/store/store"),
  "server/driver/fine.ts": uses("@/server/git/git"),
  "server/operations/fine.ts": uses("@/server/driver/driver"),
  "server/cli/fine.ts": uses("@/server/operations/define"),
  "components/fine.ts":
    'import type { Thing } from "@/server/git/git";\n\nexport type Copy = Thing;\n',
};

test("the linter lets imports point only one way", () => {
  const folder = mkdtempSync(path.join(tmpdir(), "weft-layers-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const file of ["biome.json", "scripts/server-types-only.grit"])
    cpSync(file, path.join(folder, file));
  for (const [file, text] of Object.entries({ ...FORBIDDEN, ...ALLOWED })) {
    mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    writeFileSync(path.join(folder, file), text);
  }
  const { stdout } = spawnSync(
    path.resolve("node_modules/.bin/biome"),
    ["lint", "--vcs-enabled=false", "--reporter=github", "--max-diagnostics=none"],
    { cwd: folder, encoding: "utf8" },
  );
  const refused = [...stdout.matchAll(/^::error .*?file=(?:.*weft-layers-\w+\/)?([^,]+)/gm)].map(
    ([, file]) => file,
  );
  expect([...new Set(refused)].sort()).toEqual(Object.keys(FORBIDDEN).sort());
});

const sources = new Map(
  ["lib", "server"].flatMap((folder) =>
    readdirSync(folder, { recursive: true })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => [path.join(folder, file), readFileSync(path.join(folder, file), "utf8")]),
  ),
);

/** Types and lazy imports count too, which the linter's own rule leaves out. */
function importsOf(file) {
  return [...sources.get(file).matchAll(/(?:from |import\()"((?:@\/|\.)[^"]*)"/g)]
    .map(([, name]) =>
      name.startsWith("@/") ? name.slice(2) : path.join(path.dirname(file), name),
    )
    .flatMap((name) => [`${name}.ts`, `${name}/index.ts`].filter((each) => sources.has(each)));
}

test("no import goes round in a circle", () => {
  const cleared = new Set();
  const circles = [];
  const visit = (file, trail) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(" > "));
    if (trail.includes(file) || cleared.has(file)) return;
    for (const next of importsOf(file)) visit(next, [...trail, file]);
    cleared.add(file);
  };
  for (const file of sources.keys()) visit(file, []);
  expect(circles).toEqual([]);
});

test("events are written in one file, which puts them through accept", () => {
  const writers = [...sources].filter(([, text]) => /\blog\.append\(|\bstore\.create\(/.test(text));
  expect(writers.map(([file]) => file)).toEqual(["server/store/send.ts"]);
});
