import { childEnvironment } from "@/server/process/environment";
import { spawnPty } from "@/server/terminals/pty";
import type { ShellHost } from "@/server/try/shell";

/**
 * Shows a shell in this terminal through a pseudo-terminal of its own. Given the terminal itself, a
 * confined program could type commands into the user's own shell.
 */
export const RELAYED_SHELL: ShellHost = {
  environment: childEnvironment,
  async run({ argv, cwd, env }, signal) {
    const { stdin, stdout } = process;
    const size = (): { cols: number; rows: number } => ({
      cols: stdout.columns || 80,
      rows: stdout.rows || 24,
    });
    const options = { cwd, env, name: env.TERM ?? "xterm", ...size() };
    const pty = spawnPty(argv, options, (text) => stdout.write(text));
    const type = (keys: Buffer): void => pty.write(keys);
    const resize = (): void => pty.resize(size().cols, size().rows);
    const hangUp = (): void => pty.kill("SIGHUP");
    // A terminal that has been closed refuses to be read, or to change its mode.
    stdin.on("error", hangUp).setRawMode(true).on("data", type);
    stdout.on("resize", resize);
    signal.addEventListener("abort", hangUp);
    if (signal.aborted) hangUp();
    await new Promise((resolve) => pty.onExit(resolve));
    signal.removeEventListener("abort", hangUp);
    stdout.off("resize", resize);
    stdin.off("error", hangUp).on("error", () => {});
    stdin.off("data", type).setRawMode(false).pause();
  },
};
