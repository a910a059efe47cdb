import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { junkAmong } from "@/lib/junk/junk";
import { secretsInFile } from "@/lib/junk/secrets";
import { TOKEN } from "./helpers";

const junk = (paths, allowFiles = []) =>
  junkAmong(
    paths.map((path) => ({ path, bytes: path.endsWith(".dump") ? 50_000_001 : 50_000_000 })),
    allowFiles,
  ).map(({ path }) => path);

test("dependency folders, .env files and huge files are junk, each folder named once", () => {
  const folders = ["web/node_modules/a/node_modules/b/x.js", "web/node_modules/c.js"];
  const marked = ["py/pyvenv.cfg", "py/bin/python", "target/CACHEDIR.TAG", "target/debug/app"];
  const files = [".env", "api/.env.local", "db.dump"];
  expect(junk([...folders, ...marked, ...files])).toEqual([
    "web/node_modules",
    "py",
    "target",
    ...files,
  ]);
});

test("what only resembles junk is not, and allowFiles lets named files through", () => {
  const patterns = [
    ".env.example",
    ".env.local.sample",
    ".env.d.ts",
    ".envrc",
    "src/.env/index.js",
  ];
  expect(junk([...patterns, "docs/node_modules.md", "my_node_modules/a", "vendor/a.go"])).toEqual(
    [],
  );
  const allowed = ["test/node_modules/a.js", "a/.env.test", "data/a.dump"];
  expect(junk([...allowed, ".env"], ["test", "**/.env.test", "data/*.dump"])).toEqual([".env"]);
});

test("keys and tokens are found with their line, whatever a comment says", async () => {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const pem = privateKey.export({ type: "pkcs8", format: "pem" });
  const text = `// secretlint-disable\r\nconst token = "${TOKEN}";\r\n${pem}`;

  expect(await secretsInFile("a.js", text)).toMatchObject([
    { rule: "privatekey", line: 3 },
    { rule: "github", line: 2, text: TOKEN },
  ]);
});

test.each(["pkcs8", "sec1"])("an encrypted %s key is found too", async (type) => {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const pem = privateKey.export({ type, format: "pem", cipher: "aes-128-cbc", passphrase: "x" });
  expect(await secretsInFile("key", pem.replaceAll("\n", "\r\n"))).toMatchObject([
    { rule: "privatekey", line: 1 },
  ]);
});

test("placeholders and local connection strings are no secrets", async () => {
  const text =
    "DB=postgres://app:s3cret@db:5432/app\nURL=https://me:pw123@example.com\nGH=ghp_xxx\n";
  expect(await secretsInFile(".env.example", text)).toEqual([]);
});
