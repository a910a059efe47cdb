import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import { type Answer, type Knock, withFileAsInput } from "@/lib/sandbox/door";

function repositoryAround(folder: string): string {
  const isTop = existsSync(path.join(folder, ".git")) || folder === path.dirname(folder);
  return isTop ? folder : repositoryAround(path.dirname(folder));
}

/** Null if the file cannot be read, which the command itself explains best. */
function inputFrom(file: string | undefined): Buffer | "stdin" | null {
  if (file === "-") return "stdin";
  try {
    return file === undefined ? Buffer.alloc(0) : readFileSync(file);
  } catch {
    return null;
  }
}

/** Has a confined agent's command run outside its sandbox. False if it is to run here after all. */
export async function throughDoor(door: string, args: string[]): Promise<boolean> {
  const { file } = withFileAsInput(args);
  const input = args[0] === "mcp" ? "stdin" : inputFrom(file);
  if (input === null) return false;
  const knock: Knock = { args, root: repositoryAround(process.cwd()) };
  const socket = connect(door);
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
    if (input === "stdin") process.stdin.pipe(socket);
    // A socket that stays open tells the door when its caller has gone.
    else if (file !== undefined) socket.end(input);
  };
  createInterface({ input: socket })
    .on("line", (line) => hear(JSON.parse(line)))
    .on("error", () => {});
  return new Promise((resolve) =>
    socket.on("error", () => {}).on("close", () => resolve(isStarted)),
  );
}
