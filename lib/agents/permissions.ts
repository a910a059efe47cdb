import { isWithin } from "@/lib/sandbox/profile";

/** What the agent may do to its worktree: only read it, also change it, or anything anywhere. */
export type Access = "read" | "write" | "full";

/** What a reader may run where shell commands are allowed by name. */
export const READING_COMMANDS = [
  "git log",
  "git diff",
  "git show",
  "git status",
  "git blame",
  "git ls-files",
];

/** A tool call for which an agent asks leave. */
export interface Wish {
  /** As the Agent Client Protocol names it: `read`, `edit`, `execute` and so on. */
  kind: string;
  command: string;
  /** Absolute. */
  paths: string[];
}

export interface Bounds {
  access: Access;
  worktree: string;
  extraFolders: string[];
}

function onlyReads(command: string): boolean {
  const isOneCommand = !/[;&|<>`$\n]|--output/.test(command);
  return isOneCommand && READING_COMMANDS.some((each) => `${command} `.startsWith(`${each} `));
}

export function isGranted({ kind, command, paths }: Wish, bounds: Bounds): boolean {
  const { access, worktree, extraFolders } = bounds;
  if (access === "full") return true;
  const writes = access === "write";
  switch (kind) {
    case "read":
    case "search":
    case "think":
      return true;
    case "edit":
    case "delete":
    case "move": {
      const open = writes ? [worktree, ...extraFolders] : extraFolders;
      const isOpen = (path: string): boolean => open.some((folder) => isWithin(folder, path));
      return paths.length > 0 ? paths.every(isOpen) : writes;
    }
    case "execute":
      return writes || onlyReads(command.trim());
    // Another mode may stop it from asking.
    case "switch_mode":
      return false;
    default:
      return writes;
  }
}
