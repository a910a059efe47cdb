import { isWhollyJoined } from "@/lib/run/joint/queries";
import { commitOf, workOf } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { counted } from "@/lib/words";
import { DETAILS, type Line, line } from "./line";

// What a run that joins features says of them.

export function featureLines(run: Run): Line[] {
  return (run.origin.joint?.features ?? []).map((feature) => {
    const { number, title, run: id, tasks } = feature;
    const landed = tasks.filter((task) => commitOf(run, workOf(run, task)) !== null).length;
    const isWhole = isWhollyJoined(run, feature);
    const share = isWhole
      ? counted(landed, "commit")
      : `${landed} of ${counted(tasks.length, "commit")}`;
    const label = tasks.length === 0 ? "No change" : isWhole ? "Joined" : "Not all joined";
    const facts = [share, `built by run ${id}`];
    const mark = label === "Joined" ? "good" : "plain";
    return line(mark, label, `Feature ${number}: ${title}`, DETAILS, { facts });
  });
}

/** The features that are missing, and what the others' own runs left undone or open. */
export function jointGaps(run: Run): Line[] {
  const { features = [], gaps = [] } = run.origin.joint ?? {};
  const missing = gaps.map(({ number, title, why }) =>
    line("warning", "Left out", `Feature ${number}: ${title}`, DETAILS, {
      detail: why,
      caveat: "left-out feature",
    }),
  );
  const remainders = features.flatMap(({ number, caveats }) =>
    caveats.map(({ label, title, isSerious }) =>
      line(isSerious ? "warning" : "plain", label, title, DETAILS, {
        facts: [`in feature ${number}`],
        ...(isSerious && { caveat: "unfinished part" }),
      }),
    ),
  );
  return [...missing, ...remainders];
}
