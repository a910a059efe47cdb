import type { BlockAt } from "@/lib/config/settings";
import type { Check } from "@/lib/run/review/checks";
import { listed } from "@/lib/words";

const BLOCKS: Record<BlockAt, string> = {
  major: "Its blockers and majors go to the fixer.",
  blocker: "Only its blockers go to the fixer.",
  never: "Its findings are listed, and block nothing.",
};

/** What a reviewer or the tester looks at, with which agent, and what comes of it. */
export function checkText({ kind, own }: Check): string {
  const files = own?.files?.length ? listed(own.files, 5) : null;
  const ofReviewer = files ? `Reads the changes to ${files}` : "Reads the whole diff";
  const ofTester = files ? `Tries the result if ${files} changed` : "Tries the result";
  const agent = [own?.provider, own?.model].filter(Boolean).join(", ");
  const task = kind === "review" ? ofReviewer : ofTester;
  return `${task}${agent && `, with ${agent}`}. ${BLOCKS[own?.blockAt ?? "major"]}`;
}
