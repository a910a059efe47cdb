export const CLIENTS = [
  "claude",
  "codex",
  "opencode",
  "qwen",
  "gemini",
  "copilot",
  "antigravity",
] as const;
export type Client = (typeof CLIENTS)[number];

/** Where an install goes: one repository, or the user's home, for every repository. */
export type Destination = { scope: "repository"; root: string } | { scope: "user" };

export interface InstallRequest {
  clients: readonly Client[];
  destination: Destination;
}

/** `edited` is a file that the user changed or wrote, which an install leaves alone. */
export type FileState = "missing" | "outdated" | "current" | "edited";

/** One file that an install manages. Several clients may read the same one. */
export interface ManagedFile {
  name: string;
  path: string;
  clients: Client[];
  state: FileState;
  /** What the user must know or do before it takes effect. */
  note?: string;
}

/** One thing that `weft install` can put in place. */
export interface Installer {
  inspect(request: InstallRequest): Promise<ManagedFile[]>;
  /** Writes what is missing or outdated, and reports the files as it found them. */
  install(request: InstallRequest): Promise<ManagedFile[]>;
}
