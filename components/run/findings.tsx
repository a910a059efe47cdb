import clsx from "clsx";
import { Flag, FolderGit2 } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { EmptyState } from "@/components/ui/empty-state";
import { Markdown } from "@/components/ui/markdown";
import { Card, PageBody, Section } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import type { Tone } from "@/components/ui/tone";
import { isUnchanged } from "@/lib/forge/outcome";
import { repositoryOf } from "@/lib/run/lockstep/places";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { currentRound, isReferred, isSerious } from "@/lib/run/queries";
import { checksOf, LIVE_TEST, plannedChecks, workOfCheck } from "@/lib/run/review/checks";
import {
  findingsOnRecord,
  isDismissed,
  isJustified,
  standingWords,
} from "@/lib/run/review/outcome";
import type { Finding, FindingSource, Run, Severity } from "@/lib/run/state";
import { stepId } from "@/lib/view/graph-nodes";
import { hasAnythingToShow } from "@/lib/view/proof";
import { Cases } from "./cases";
import { useRun } from "./context";
import { ProofDetail, ProofList } from "./proof";
import { Output } from "./transcript/blocks";

export const SEVERITIES: Record<Severity, { label: string; tone: Tone }> = {
  blocker: { label: "Blocker", tone: "danger" },
  major: { label: "Major", tone: "warning" },
  minor: { label: "Minor", tone: "neutral" },
};

const SOURCES: Record<FindingSource, string> = {
  gate: "Gate",
  proof: "Proof",
  reviewer: "Reviewer",
  tester: "Tester",
  human: "You",
  forge: "Pull request",
};

export function sourceName({ source, reviewer }: Pick<Finding, "source" | "reviewer">): string {
  return reviewer ? `${SOURCES[source]}: ${reviewer}` : SOURCES[source];
}

const GROUPS: { title: string; description?: string; holds(finding: Finding): boolean }[] = [
  {
    title: "To fix",
    holds: (found) =>
      found.state === "open" && isSerious(found) && !found.unjudged && !isReferred(found),
  },
  {
    title: "Unjudged",
    description: "No reviewer has said whether these are justified. They hold nothing up.",
    holds: (found) => found.unjudged === true,
  },
  {
    title: "Unconfirmed",
    description: "These were worked on, and the pull request has yet to confirm that.",
    holds: isReferred,
  },
  {
    title: "Minor",
    description: "These never start a fix.",
    holds: (found) => found.state === "open" && !isSerious(found),
  },
  { title: "Closed", holds: (found) => found.state !== "open" },
];

function whyNone(run: Run): string {
  if (plannedChecks(run.settings).length === 0)
    return "This run has no reviewer or tester. A failure of the final gate would appear here.";
  const round = currentRound(run);
  const isReviewed =
    round && checksOf(run).every((check) => workOfCheck(run, round, check)?.phase === "done");
  return isReviewed
    ? "The review raised nothing."
    : "The whole is reviewed once every task has landed.";
}

export function FindingsView(): ReactNode {
  const { run, openNode } = useRun();
  const findings = findingsOnRecord(run);
  const tested = run.rounds.findLast(
    (round) => workOfCheck(run, round, LIVE_TEST)?.phase === "done",
  );
  const proof = currentRound(run)?.proof ?? null;
  if (findings.length === 0 && !tested && !hasAnythingToShow(proof))
    return (
      <EmptyState icon={Flag} title="No findings" description={whyNone(run)} className="flex-1" />
    );
  return (
    <PageBody narrow>
      {findings.length === 0 && (
        <EmptyState icon={Flag} title="No findings" description={whyNone(run)} />
      )}
      {GROUPS.filter(({ holds }) => findings.some(holds)).map(({ holds, ...group }) => (
        <Section key={group.title} {...group}>
          {findings.filter(holds).map((finding) => (
            <FindingCard key={finding.id} finding={finding} />
          ))}
        </Section>
      ))}
      {hasAnythingToShow(proof) && (
        <Section
          title="Proof"
          description="Weft's own check of the tests, on the result as it is now."
        >
          <ProofList proof={proof} onLog={(gate) => openNode(stepId("proof"), gate)} />
        </Section>
      )}
      {tested && (
        <Section title="Live test">
          <Cases round={tested} />
        </Section>
      )}
    </PageBody>
  );
}

function Remark({ by, children }: { by: string; children: ReactNode }): ReactNode {
  return (
    <div className="border-t px-4 py-2.5">
      <p className="mb-0.5 font-medium text-faint text-xs">{by}</p>
      {children}
    </div>
  );
}

function scrollTo(card: HTMLElement | null): void {
  card?.scrollIntoView({ block: "nearest" });
}

export function FindingCard({ finding }: { finding: Finding }): ReactNode {
  const { severity, state, source, title, file, line, detail } = finding;
  const { note, evidence } = standingWords(finding);
  const isWanted = useSearchParams().get("finding") === finding.id;
  const { run } = useRun();
  const repository = isJointRound(run) && repositoryOf(run, finding);
  const Text = source === "gate" ? Output : Prose;
  return (
    <Card ref={isWanted ? scrollTo : null} className={clsx(isWanted && "ring-2 ring-accent")}>
      <div className="flex flex-col gap-2 px-4 py-3">
        <div className="flex items-start gap-2">
          <p className="wrap-anywhere flex-1 font-medium">
            <Ticked text={title} />
          </p>
          {repository && <Badge icon={FolderGit2}>{repository}</Badge>}
          <Badge tone={state === "open" ? SEVERITIES[severity].tone : "neutral"}>
            {finding.unjudged ? "Unjudged" : SEVERITIES[severity].label}
          </Badge>
          {state !== "open" &&
            (isDismissed(finding) ? (
              <Badge tone="warning">Dismissed</Badge>
            ) : isUnchanged(run, finding) ? (
              <Badge>No change</Badge>
            ) : (
              <Badge tone="success">{isJustified(finding) ? "Justified" : "Fixed"}</Badge>
            ))}
        </div>
        <p className="wrap-anywhere -mt-1.5 text-faint text-xs">
          {sourceName(finding)}
          {finding.rated && ` · rated ${finding.rated}, which does not block for this reviewer`}
          {file && (
            <>
              {" "}
              · <code>{line === null ? file : `${file}:${line}`}</code>
            </>
          )}
        </p>
        {detail && (source === "proof" ? <ProofDetail detail={detail} /> : <Text text={detail} />)}
      </div>
      {note && (
        <Remark by="The fixer's note">
          <Prose text={note} />
        </Remark>
      )}
      {evidence && (
        <Remark by={finding.proof?.marks.length ? "The reviewer's verdict" : "Checked again"}>
          <Text text={evidence} />
        </Remark>
      )}
    </Card>
  );
}

function Prose({ text }: { text: string }): ReactNode {
  return <Markdown text={text} />;
}
