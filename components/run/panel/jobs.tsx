import type { ReactNode } from "react";
import { StateIcon } from "@/components/graph/node-look";
import { Elapsed } from "@/components/ui/clock";
import { Notice } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import { isTrial } from "@/lib/proof/types";
import { headline } from "@/lib/run/attempts/failure";
import { isQueued } from "@/lib/run/fleet/fleet";
import type { Attempt, Gate, Run, Work } from "@/lib/run/state";
import {
  costOf,
  costText,
  lateUsageNote,
  shortCostText,
  shortTokensText,
  tokensText,
} from "@/lib/view/cost";
import { GATE_NAMES, isAttempt, type Job, jobName, jobVerdict } from "@/lib/view/graph-nodes";
import { proofNotes } from "@/lib/view/proof";
import { listed, shortSha } from "@/lib/words";
import { useRun } from "../context";
import { agentText } from "../totals";
import { TellBox, UndeliveredMessages } from "../transcript/tell-box";
import { Transcript } from "../transcript/transcript";

const NOTE_TONES = { good: "success", warning: "warning", plain: "neutral" } as const;

function factsOf(job: Job): string[] {
  if (!isAttempt(job)) return [`${GATE_NAMES[job.purpose]} at ${shortSha(job.commit)}`];
  if (job.holder) return [`Claimed by ${job.holder}`];
  if (job.provider === null) return ["A command"];
  return job.endedAt === null
    ? [agentText(job), shortTokensText(job.usage), shortCostText(costOf([job]))].filter(Boolean)
    : [agentText(job), tokensText(job.usage), costText(costOf([job]))];
}

function placeOf(run: Run, job: Job): string[] {
  if (job.worker !== undefined) return [`On ${job.worker}`];
  return isQueued(run, job) ? ["In the queue"] : [];
}

/** A node's attempts and gates in order, and the facts of the chosen one. */
export function JobPicker({
  jobs,
  chosen,
  onChoose,
}: {
  jobs: Job[];
  chosen: Job;
  onChoose(id: string): void;
}): ReactNode {
  const { run, driverAlive } = useRun();
  const isLive = jobVerdict(chosen, driverAlive).state === "running";
  const note = isLive && isAttempt(chosen) && lateUsageNote([chosen]);
  return (
    <div className="flex shrink-0 flex-col gap-2 border-b px-4 py-2.5">
      {jobs.length > 1 && (
        <div className="flex max-h-24 flex-wrap gap-1.5 overflow-y-auto">
          {jobs.map((job) => {
            const { state, words } = jobVerdict(job, driverAlive);
            const wasTurnedBack = isAttempt(job) && job.rejection !== null;
            return (
              <button
                key={job.id}
                type="button"
                title={wasTurnedBack ? "Did not land" : words}
                aria-pressed={job === chosen}
                onClick={() => onChoose(job.id)}
                className="flex h-6 items-center gap-1.5 rounded-md border px-2 font-medium text-muted text-xs -outline-offset-2 hover:bg-hover aria-pressed:border-line-strong aria-pressed:bg-hover aria-pressed:text-ink"
              >
                <StateIcon state={wasTurnedBack ? "failed" : state} className="size-3!" />
                {jobName(run, job)}
              </button>
            );
          })}
        </div>
      )}
      <p className="wrap-anywhere text-faint text-xs">
        {[...factsOf(chosen), ...placeOf(run, chosen)].join(" · ")} ·{" "}
        <Elapsed from={chosen.startedAt} to={chosen.endedAt ?? (isLive ? null : run.updatedAt)} />
        {note && <span className="block">{note}</span>}
      </p>
    </div>
  );
}

export function JobLog({ job, work }: { job: Job; work?: Work }): ReactNode {
  const { driverAlive } = useRun();
  const live = jobVerdict(job, driverAlive).state === "running";
  return (
    <>
      <Transcript job={job.id} live={live}>
        {isAttempt(job) ? <AttemptEnd attempt={job} /> : <GateEnd gate={job} />}
        {work && <UndeliveredMessages work={work} />}
      </Transcript>
      {work && <TellBox work={work} />}
    </>
  );
}

function AttemptEnd({ attempt }: { attempt: Attempt }): ReactNode {
  const { outcome, rejection } = attempt;
  const work = useRun().run.work.get(attempt.work);
  if (rejection)
    return (
      <Notice tone="danger" title="It did not land">
        <Ticked text={headline(rejection)} />
      </Notice>
    );
  switch (outcome?.kind) {
    case undefined:
      return null;
    case "done":
      return (
        <Notice tone="success" title="Finished">
          <Ticked text={outcome.summary} />
        </Notice>
      );
    case "failed":
      return (
        <Notice tone="danger" title="Failed">
          <Ticked text={headline(outcome.failure)} />
        </Notice>
      );
    case "needs-help":
      // While it is open, the question stands above the log with its form.
      if (work?.question === outcome.question) return null;
      return (
        <Notice tone="warning" title="Asked a question">
          <Ticked text={outcome.question} />
        </Notice>
      );
    case "interrupted":
      return <Notice title="Interrupted">{outcome.why}</Notice>;
  }
}

function GateEnd({ gate: { id, purpose, result } }: { gate: Gate }): ReactNode {
  const { rounds } = useRun().run;
  const proof = isTrial(purpose) && rounds.find((each) => each.proof?.gates[purpose] === id)?.proof;
  const note = proofNotes(proof || null).find(({ trial }) => trial === purpose);
  if (note) return <Notice tone={NOTE_TONES[note.tone]} title={<Ticked text={note.text} />} />;
  switch (result?.kind) {
    case undefined:
      return null;
    case "passed":
      return (
        <Notice
          tone={result.flaky ? "warning" : "success"}
          title={result.flaky ? "Passed on a rerun, so it may be flaky" : "Passed"}
        >
          {result.warnings.length > 0 && `Advisory commands failed: ${listed(result.warnings)}`}
        </Notice>
      );
    case "failed":
      return (
        <Notice tone="danger" title="The gate failed">
          <Ticked text={`\`${result.command}\` ${result.cause}.`} />
        </Notice>
      );
    case "dropped":
      return (
        <Notice title="No longer needed">
          The run stopped, the commit was rebuilt, or its worker was lost. This blames nobody.
        </Notice>
      );
  }
}
