import type { Move } from "@/lib/run/moves";
import { type Need, need } from "@/lib/run/obstacles";
import type { Run } from "@/lib/run/state";
import { listed } from "@/lib/words";
import type { LeftItem } from "./types";

const WHY_LEFT: Record<LeftItem["why"], string> = {
  rounds: "The pull request has had all its rounds (prRounds), so this is yours to decide",
  tried: "An agent has tried this on the pull request, and it is as it was",
};

/** Feedback that Weft will not act on by itself. */
export function leftNeeds(run: Run): Need[] {
  return (["rounds", "tried"] as const).flatMap((why) => {
    const items = run.pullRequest?.left.filter((item) => item.why === why) ?? [];
    if (items.length === 0) return [];
    const titles = items.map(({ title }) => `“${title}”`);
    const move: Move = { to: "sync", with: why === "tried" ? "retry" : undefined };
    const key = `${why} ${items.flatMap(({ keys }) => keys).join(" ")}`;
    return need(run, "pull-request", {
      key,
      message: `${WHY_LEFT[why]}: ${listed(titles, 3)}.`,
      move,
    });
  });
}

export function onPullRequest(run: Run): Need[] {
  const { watchFault, ended } = run.pullRequest ?? {};
  if (!watchFault || ended) return leftNeeds(run);
  const message = `Weft had to stop watching the pull request. ${watchFault}`;
  const move: Move = { to: "sync", with: "watch" };
  return [need(run, "pull-request", { key: watchFault, message, move }), ...leftNeeds(run)];
}
