import { NOTHING_SURVEYED } from "@/lib/proof/types";
import { appliesEachLanding } from "@/lib/run/policy";
import { currentRound, unappliedLandings } from "@/lib/run/queries";
import { noticeOnce, weakenedNotice } from "@/lib/run/review/proof-findings";
import { surveyRound, weakenedBy } from "@/server/proof/survey";
import type { RunHandle } from "@/server/store/open-run";
import { offer, send } from "@/server/store/send";
import { jobFault } from "@/server/workshop/faults";

/** Trouble with git leaves the round unchecked, and says so. It does not stop the run. */
export async function survey({ repository, log }: RunHandle): Promise<void> {
  const run = log.read();
  const round = currentRound(run);
  if (!round) return;
  const found = await surveyRound(repository, run, round).catch((error: unknown) => ({
    ...NOTHING_SURVEYED,
    fault: jobFault(error),
  }));
  offer(log, { type: "record-survey", round: round.number, survey: found });
}

/** For a run that applies its landings with no round before: what they weaken is still told. */
export async function tellOfUnreviewed({ repository, log }: RunHandle): Promise<void> {
  const run = log.read();
  for (const { work, commit } of appliesEachLanding(run) ? unappliedLandings(run) : []) {
    if (run.work.get(work)?.kind !== "task") continue;
    const weakened = (await weakenedBy(repository, run, commit)).map((each) => ({
      ...each,
      commit,
    }));
    const text = weakenedNotice(run, weakened);
    if (weakened.length > 0 && noticeOnce(run, text).length > 0) {
      send(log, { type: "notice", text, work });
    }
  }
}
