import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { eventually } from "./rig";

const FILE_SYSTEM = fileURLToPath(new URL("./ignore-case.py", import.meta.url));

/** The mount is named as a network share is. */
export const SOURCE = "files:/home";

/** A folder that really ignores case: a Mac's own disk, or else a FUSE mount. */
export async function folderIgnoringCase() {
  const parent = realpathSync(mkdtempSync(path.join(os.tmpdir(), "weft-case-")));
  const [backing, mounted] = ["backing", "mounted"].map((name) => path.join(parent, name));
  mkdirSync(path.join(backing, "inside"), { recursive: true });
  mkdirSync(mounted);
  const inside = (root) => path.join(root, "inside");
  const ignoresCase = (root) => existsSync(path.join(root, "INSIDE"));
  const remove = () => rmSync(parent, { recursive: true, force: true, maxRetries: 10 });
  if (ignoresCase(backing)) return { folder: inside(backing), whyNot: null, remove };

  // Debian's python3-fusepy is installed for the system's Python, whatever comes first on PATH.
  const server = spawn("/usr/bin/python3", [FILE_SYSTEM, backing, mounted, SOURCE]);
  let complaint = "";
  let hasEnded = false;
  server.stderr.on("data", (text) => {
    complaint += text;
  });
  const ended = once(server, "close")
    .catch((error) => {
      complaint = error.message;
    })
    .then(() => {
      hasEnded = true;
    });
  await eventually(() => {
    if (!hasEnded && !ignoresCase(mounted)) throw new Error("Not mounted yet");
  });
  return {
    folder: inside(mounted),
    whyNot: hasEnded ? `FUSE cannot be mounted here: ${complaint.trim()}` : null,
    async remove() {
      server.kill("SIGTERM");
      await ended;
      remove();
    },
  };
}
