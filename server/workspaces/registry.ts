import { randomBytes } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import path from "node:path";
import { Refused } from "@/lib/refusal";
import { openRepository } from "@/server/git/repository";
import { dataFolder } from "@/server/paths";
import { type Database, openDatabase } from "@/server/store/sqlite";
import { forgetCheckout, notedCheckouts } from "./unlisted";

export interface Workspace {
  id: string;
  name: string;
  /** The root of the checkout, with links resolved. */
  path: string;
  /** Weft made the folder by cloning, so Weft may delete it. */
  cloned: boolean;
  addedAt: number;
}

type Row = Omit<Workspace, "cloned"> & { cloned: number };

const MIGRATIONS = [
  `CREATE TABLE workspaces (
     id TEXT PRIMARY KEY,
     name TEXT NOT NULL,
     path TEXT NOT NULL UNIQUE,
     cloned INTEGER NOT NULL,
     addedAt INTEGER NOT NULL
   ) STRICT`,
];

function withRegistry<Value>(action: (database: Database) => Value): Value {
  const file = path.join(dataFolder(), "workspaces.db");
  const database = openDatabase(file, { migrations: MIGRATIONS });
  try {
    return action(database);
  } finally {
    database.close();
  }
}

function fromRow(row: Row): Workspace {
  return { ...row, cloned: row.cloned === 1 };
}

export interface ListedWorkspace extends Workspace {
  /** Its name, and where another has the same, the folder that tells them apart. */
  label: string;
}

function labelAmong(all: readonly Workspace[], { name, path: own }: Workspace): string {
  const twins = all.filter((other) => other.name === name && other.path !== own);
  if (twins.length === 0) return name;
  const folders = path.dirname(own).split(path.sep);
  const telling = folders.findLast((folder) =>
    twins.every((twin) => !path.dirname(twin.path).split(path.sep).includes(folder)),
  );
  return `${name} (${telling ?? path.dirname(own)})`;
}

export function listWorkspaces(): ListedWorkspace[] {
  const query = "SELECT * FROM workspaces ORDER BY name COLLATE NOCASE, addedAt";
  const all = withRegistry((database) => database.prepare<[], Row>(query).all()).map(fromRow);
  return all.map((workspace) => ({ ...workspace, label: labelAmong(all, workspace) }));
}

/** A workspace's files can be browsed and committed, and the forge tokens must never be. */
function holdsDataFolder(root: string): boolean {
  return path.relative(root, realpathSync(dataFolder())).split(path.sep, 1)[0] !== "..";
}

/**
 * Checkouts in which a run was started from a terminal. Their ids serve as a workspace's does, so
 * that such a run can be followed and steered, but they are on no list of workspaces.
 */
export function unlistedWorkspaces(): (ListedWorkspace & { commonDir: string })[] {
  const found = notedCheckouts()
    .filter(({ cwd }) => existsSync(cwd) && !holdsDataFolder(realpathSync(cwd)))
    .map(({ id, cwd, commonDir }) => {
      return { id, name: path.basename(cwd), path: cwd, cloned: false, addedAt: 0, commonDir };
    });
  const all = [...listWorkspaces(), ...found];
  return found.map((workspace) => ({ ...workspace, label: labelAmong(all, workspace) }));
}

/** Refuses an id that names no workspace. */
export function getWorkspace(id: string): Workspace {
  const query = "SELECT * FROM workspaces WHERE id = ?";
  const row = withRegistry((database) => database.prepare<[string], Row>(query).get(id));
  const found = row ? fromRow(row) : unlistedWorkspaces().find((each) => each.id === id);
  if (found) return found;
  throw new Refused(
    "no-workspace",
    "There is no such workspace.",
    "It may have been removed. Choose one from the list, or add it again.",
  );
}

async function refuseDataFolderInside(root: string): Promise<void> {
  await mkdir(dataFolder(), { recursive: true, mode: 0o700 });
  if (!holdsDataFolder(root)) return;
  throw new Refused(
    "holds-data-folder",
    `${root} holds Weft's data folder, where forge tokens are kept.`,
    "Add a repository that does not, or set WEFT_HOME to a folder outside it.",
  );
}

/** Lists the checkout that holds `folder`. One that is listed already is returned as it is. */
export async function registerFolder(
  folder: string,
  options: { cloned?: boolean } = {},
): Promise<Workspace> {
  const root = await realpath((await openRepository(folder)).cwd);
  await refuseDataFolderInside(root);
  const row: Row = {
    id: randomBytes(6).toString("hex"),
    name: path.basename(root),
    path: root,
    cloned: options.cloned ? 1 : 0,
    addedAt: Date.now(),
  };
  const upsert = `INSERT INTO workspaces VALUES (:id, :name, :path, :cloned, :addedAt)
    ON CONFLICT (path) DO UPDATE SET cloned = max(cloned, excluded.cloned) RETURNING *`;
  return fromRow(withRegistry((database) => database.prepare<Row, Row>(upsert).get(row)) ?? row);
}

/** Its runs leave Home too, until one is started or resumed there. */
export function forgetWorkspace({ id, path: root }: Workspace): void {
  withRegistry((database) => database.prepare("DELETE FROM workspaces WHERE id = ?").run(id));
  forgetCheckout(root);
}
