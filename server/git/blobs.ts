import { type GitPlace, git } from "./git";

const LARGEST_BYTES = 1_000_000;

/** The texts of these blobs, or of `COMMIT:PATH`. Null for one that is missing, or over a megabyte. */
export async function blobTexts(
  place: GitPlace,
  names: readonly string[],
): Promise<(string | null)[]> {
  if (names.length === 0) return [];
  const input = `${names.map((name) => name.replaceAll("\n", " ")).join("\n")}\n`;
  const found = (await git(place, ["cat-file", "--batch-check"], { input }))
    .split("\n")
    .map((line) => {
      const [, id, size] = /^(\w+) blob (\d+)$/.exec(line) ?? [];
      return id && Number(size) <= LARGEST_BYTES ? { id, size: Number(size) } : null;
    });
  const ids = found.flatMap((blob) => (blob ? `${blob.id}\n` : []));
  // One character for each byte, since the sizes are in bytes.
  const options = { input: ids.join(""), encoding: "latin1" } as const;
  const output = ids.length > 0 ? await git(place, ["cat-file", "--batch"], options) : "";
  let reached = 0;
  return found.map((blob) => {
    if (!blob) return null;
    const start = output.indexOf("\n", reached) + 1;
    reached = start + blob.size + 1;
    return Buffer.from(output.slice(start, start + blob.size), "latin1").toString();
  });
}
