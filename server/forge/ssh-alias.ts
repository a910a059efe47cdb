import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Remote } from "@/lib/forge/address";

const TIMEOUT_MS = 5000;

/** `ssh -G` prints the settings for a host, and does not connect to it. */
async function hostBehind(alias: string): Promise<string> {
  const asked = promisify(execFile)("ssh", ["-G", "--", alias], { timeout: TIMEOUT_MS });
  const { stdout } = await asked.catch(() => ({ stdout: "" }));
  return /^hostname (\S+)$/m.exec(stdout)?.[1]?.toLowerCase() ?? alias;
}

/** A name such as `github.com-work` stands for whichever host the user's ssh config gives it. */
export async function withoutSshAliases(remotes: readonly Remote[]): Promise<Remote[]> {
  const hosts = new Map<string, string>();
  for (const { protocol, host } of remotes) {
    if (protocol === "ssh" && !hosts.has(host)) hosts.set(host, await hostBehind(host));
  }
  return remotes.map((remote) => ({ ...remote, host: hosts.get(remote.host) ?? remote.host }));
}
