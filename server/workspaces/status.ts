import { type GitPlace, git, nulSeparated } from "@/server/git/git";

export interface Change {
  path: string;
  kind: "added" | "modified" | "deleted" | "renamed" | "conflicted" | "untracked";
}

export interface CheckoutStatus {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Null before the first commit. */
  commit: string | null;
  upstream: string | null;
  ahead: number;
  behind: number;
  /** The first few hundred; `changeCount` counts them all. */
  changes: Change[];
  changeCount: number;
}

const MOST_CHANGES_SHOWN = 300;

/** The number of fields before the path, in each kind of porcelain v2 record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, "2": 9, u: 10, "?": 1 };

function kindOf(record: string, letters: string): Change["kind"] {
  if (record === "?") return "untracked";
  if (record === "u") return "conflicted";
  if (letters.includes("D")) return "deleted";
  if (record === "2") return "renamed";
  return letters.includes("A") ? "added" : "modified";
}

export async function checkoutStatus(place: GitPlace): Promise<CheckoutStatus> {
  const args = ["status", "--porcelain=v2", "--branch", "--untracked-files=all", "-z"];
  const records = nulSeparated(await git(place, args)).values();
  const headers = new Map<string, string>();
  const changes: Change[] = [];
  for (const record of records) {
    const fields = record.split(" ");
    const [type = "", second = ""] = fields;
    if (type === "#") {
      headers.set(second, fields.slice(2).join(" "));
      continue;
    }
    const path = fields.slice(FIELDS_BEFORE_PATH[type]).join(" ");
    changes.push({ path, kind: kindOf(type, second) });
    // A rename's old path follows as a record of its own.
    if (type === "2") records.next();
  }
  const [head, commit] = [headers.get("branch.head"), headers.get("branch.oid")];
  const [ahead = 0, behind = 0] = headers.get("branch.ab")?.match(/\d+/g)?.map(Number) ?? [];
  return {
    branch: head && head !== "(detached)" ? head : null,
    commit: commit && commit !== "(initial)" ? commit : null,
    upstream: headers.get("branch.upstream") ?? null,
    ahead,
    behind,
    changes: changes.slice(0, MOST_CHANGES_SHOWN),
    changeCount: changes.length,
  };
}
