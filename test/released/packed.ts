import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { connect } from "@/server/store/sqlite";
import type { StoryRig } from "./stories";

/** Git's samples, its objects, which are packed, and what only a live process has a use for. */
const LEFT_OUT = /^(bin|home)\/|\.git\/(hooks|objects)\/|\.lock$|\.db-(wal|shm)$/;

/** What differs from one rig to the next, by the name that stands for it in a fixture. */
function particulars({ folder, root, forge }: StoryRig) {
  const hash = createHash("sha256").update(path.join(root, ".git")).digest("hex");
  return Object.entries({
    "<folder>": folder,
    "<repository-key>": hash.slice(0, 10),
    "<forge>": forge.host,
    "<token>": forge.token,
  });
}

function dump(file: string) {
  const database = connect(file);
  const all = (query: string) => database.prepare(query).pluck().all();
  const rows = all("SELECT name FROM sqlite_schema WHERE type = 'table'").flatMap((table) => {
    const columns = all(`SELECT name FROM pragma_table_info('${table}')`);
    const values = columns.map((column) => `quote("${column}")`).join(" || ', ' || ");
    return all(`SELECT ${values} FROM "${table}"`).map(
      (row) => `INSERT INTO ${table} VALUES (${row})`,
    );
  });
  const statements = [
    `PRAGMA journal_mode = ${all("PRAGMA journal_mode")}`,
    `PRAGMA user_version = ${all("PRAGMA user_version")}`,
    ...all("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL"),
    ...rows,
  ];
  database.close();
  return statements;
}

function contentOf(file: string) {
  if (file.endsWith(".db")) return { sql: dump(file) };
  const bytes = readFileSync(file);
  return bytes.includes(0) ? { base64: bytes.toString("base64") } : bytes.toString();
}

/** The rig's repository, worktrees and data folder as one JSON text, with the latest run's status. */
export async function pack(rig: StoryRig) {
  const status = await rig.status();
  const files = readdirSync(rig.folder, { recursive: true, encoding: "utf8" })
    .filter((name) => !LEFT_OUT.test(name) && statSync(path.join(rig.folder, name)).isFile())
    .sort()
    .map((name) => [name, contentOf(path.join(rig.folder, name))]);
  const input = `${rig.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")}\n`;
  const objects = execFileSync("git", ["pack-objects", "-q", "--stdout"], { cwd: rig.root, input });
  const packed = { status, files: Object.fromEntries(files), objects: objects.toString("base64") };
  return particulars(rig).reduce(
    (text, [name, value]) => text.replaceAll(value, name),
    `${JSON.stringify(packed, null, 1)}\n`,
  );
}

/** Lays a packed text out in the rig, and gives the status that its release showed. */
export function unpack(rig: StoryRig, packed: string) {
  const { status, files, objects } = JSON.parse(
    particulars(rig).reduce((text, [name, value]) => text.replaceAll(name, value), packed),
  );
  const input = Buffer.from(objects, "base64");
  execFileSync("git", ["unpack-objects", "-q"], { cwd: rig.root, input });
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(rig.folder, name);
    mkdirSync(path.dirname(file), { recursive: true });
    if (content.sql) connect(file).exec(content.sql.join(";\n")).close();
    else writeFileSync(file, content.base64 ? Buffer.from(content.base64, "base64") : content);
  }
  return status;
}
