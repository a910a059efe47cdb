import { execFileSync } from "node:child_process";

const DEEP = `
  for (let level = 0; level < 25; level += 1) {
    fs.mkdirSync("d".repeat(200));
    process.chdir("d".repeat(200));
  }`;

/** Fills a folder with paths too long to open, which unlike permissions hold for root too. */
export async function withUnreadableFiles(folder: string, action: () => Promise<void>) {
  execFileSync(process.execPath, ["-e", DEEP], { cwd: folder });
  try {
    await action();
  } finally {
    execFileSync("rm", ["-rf", "--", folder]);
  }
}
