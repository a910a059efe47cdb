import { EXIT } from "./edge";

const IMPATIENCE_MS = 1000;

/**
 * A signal that aborts on Ctrl+C, SIGTERM or a closed terminal. A later Ctrl+C exits at once, which
 * is as safe as a crash: the supervisor ends the agents, and the next driver saves their edits.
 */
export function interruption({ outlivesTerminal = false } = {}): AbortSignal {
  const stop = new AbortController();
  let askedAt = Infinity;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (name === "SIGHUP" && outlivesTerminal) return;
      // npm and shells pass on a Ctrl+C that this process has also had from the terminal.
      if (name === "SIGINT" && Date.now() - askedAt > IMPATIENCE_MS) process.exit(EXIT.interrupted);
      askedAt = Math.min(askedAt, Date.now());
      stop.abort();
    });
  }
  return stop.signal;
}
