import { MOST_FILE_BYTES } from "@/lib/plan/limits";
import { Refused } from "@/lib/refusal";
import { readStdin, readText, whyUnreadable } from "@/server/plan/text";

/** The text of a file that a flag names, or of stdin for `-`. */
export function readGiven(
  file: string,
  hint: string,
  mostBytes = MOST_FILE_BYTES,
): Promise<string> {
  const reading = file === "-" ? readStdin(mostBytes) : readText(file, mostBytes);
  return reading.catch((error: unknown) => {
    if (error instanceof Refused) throw error;
    throw new Refused("bad-input", `${file} ${whyUnreadable(error)}`, hint);
  });
}
