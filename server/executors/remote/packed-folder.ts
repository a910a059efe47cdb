import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import path from "node:path";

/** A folder's regular files as one value, and the names of those that did not fit. */
export async function packFolder(
  folder: string,
  mostBytes = Infinity,
): Promise<{ bytes: Buffer; count: number; leftOut: string[] }> {
  const files: [string, string][] = [];
  const leftOut: string[] = [];
  let room = mostBytes;
  for (const name of existsSync(folder) ? await readdir(folder, { recursive: true }) : []) {
    const stats = await stat(path.join(folder, name));
    if (!stats.isFile()) continue;
    if (stats.size > room) {
      leftOut.push(name);
      continue;
    }
    room -= stats.size;
    files.push([name, await readFile(path.join(folder, name), "base64")]);
  }
  return { bytes: Buffer.from(JSON.stringify(files)), count: files.length, leftOut };
}

export async function unpackFolder(bytes: Buffer, folder: string): Promise<void> {
  for (const [name, content] of JSON.parse(bytes.toString()) as [string, string][]) {
    const file = path.resolve(folder, name);
    if (!file.startsWith(folder + path.sep)) throw new Error(`${name} is outside its folder.`);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, content, "base64");
  }
}
