import type { Access, Profile } from "./profile";

const OPERATIONS: Record<Access, { allow?: string; deny?: string }> = {
  write: { allow: "file-read* file-write*" },
  read: { allow: "file-read*", deny: "file-write*" },
  hide: { deny: "file-read* file-write*" },
};

/** Names are looked up, and logs written, through these. */
const SYSTEM_SOCKETS = ["/private/var/run/mDNSResponder", "/private/var/run/syslog"];

function below(path: string): string {
  return `(subpath "${path.replace(/["\\]/g, "\\$&")}")`;
}

/**
 * The same rules for macOS's `sandbox-exec`, where the last one that matches counts. It has never
 * been run on a Mac. `socketsIn` names the places whose sockets `strict` leaves open.
 */
export function seatbeltProfile({ mode, rules }: Profile, socketsIn: readonly string[]): string {
  const ofFiles = rules.flatMap(({ path, access }) =>
    Object.entries(OPERATIONS[access]).map(([verb, what]) => `(${verb} ${what} ${below(path)})`),
  );
  const ofStrict = [
    `(allow file-write* ${below("/dev")})`,
    "(deny network-outbound (remote unix-socket))",
    ...[...SYSTEM_SOCKETS, ...socketsIn].map(
      (path) => `(allow network-outbound (remote unix-socket ${below(path)}))`,
    ),
  ];
  return [
    "(version 1)",
    "(allow default)",
    ...ofFiles,
    ...(mode === "strict" ? ofStrict : []),
  ].join("\n");
}

/** macOS allows no sandbox inside another, and Codex starts one unless it is told not to. */
export function bringsOwnSandbox(agent: string, command: readonly string[]): boolean {
  return agent === "codex" && !command.some((word) => word.includes("danger-full-access"));
}
