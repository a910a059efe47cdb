import { existsSync } from "node:fs";
import { connect } from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import type { Answer, Knock } from "@/lib/sandbox/door";

function repositoryAround(folder: string): string {
  const isTop = existsSync(path.join(folder, ".git")) || folder === path.dirname(folder);
  return isTop ? folder : repositoryAround(path.dirname(folder));
}

/** Has a confined agent's command run outside its sandbox. False if it is to run here after all. */
export function throughDoor(file: string, args: string[]): Promise<boolean> {
  const knock: Knock = { args, root: repositoryAround(process.cwd()) };
  const socket = connect(file);
  socket.write(`${JSON.stringify(knock)}\n`);
  let isStarted = false;
  const hear = (answer: Answer): void => {
    if (answer.type === "stdout" || answer.type === "stderr")
      process[answer.type].write(answer.text);
    if (answer.type === "exit") process.exitCode = answer.code;
    if (answer.type !== "started") return;
    isStarted = true;
    // In case the door closes before the command has ended.
    process.exitCode = 1;
    if (args[0] === "mcp") process.stdin.pipe(socket);
  };
  createInterface({ input: socket })
    .on("line", (line) => hear(JSON.parse(line)))
    .on("error", () => {});
  return new Promise((resolve) =>
    socket.on("error", () => {}).on("close", () => resolve(isStarted)),
  );
}
