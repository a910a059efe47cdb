import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { useRun } from "@/components/run/context";
import { EvidenceFiles, useEvidence } from "@/components/run/evidence";
import { NeedAction } from "@/components/run/need-action";
import { Output } from "@/components/run/transcript/blocks";
import { urls } from "@/components/shell/urls";
import { Badge } from "@/components/ui/badge";
import { Markdown } from "@/components/ui/markdown";
import { Ticked } from "@/components/ui/ticked";
import type { Tone } from "@/components/ui/tone";
import { type Line, type Mark, placeText, type Source } from "@/lib/report/line";
import type { Run } from "@/lib/run/state";
import { inBrowserWords } from "@/lib/view/browser-words";
import { nodeOfWork, stepId } from "@/lib/view/graph-nodes";
import { counted, shortSha } from "@/lib/words";

const TONES: Record<Mark, Tone> = {
  good: "success",
  warning: "warning",
  bad: "danger",
  plain: "neutral",
};

/** A task or a log opens in the panel beside the report, and the rest on its own tab. */
function viewOf(run: Run, { of, id }: Source): Parameters<typeof urls.run>[2] {
  if (of === "run") return { tab: id };
  if (of === "finding") return { tab: "findings", finding: id };
  const owner = of === "task" ? id : (run.attempts.get(id) ?? run.gates.get(id))?.work;
  const work = run.work.get(owner ?? "");
  const node = work ? nodeOfWork(work) : stepId("validate");
  return { tab: "report", node, job: of === "job" ? id : null };
}

export function ReportLine({ line }: { line: Line }): ReactNode {
  const { workspace, run } = useRun();
  const { mark, label, title, source, detail, output, files, action } = line;
  return (
    <li className="grid @lg:grid-cols-[5.5rem_minmax(0,1fr)_auto] grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-3 gap-y-1 px-4 py-2.5">
      <Badge tone={TONES[mark]} className="justify-self-start">
        {label}
      </Badge>
      <Link
        href={urls.run(workspace, run.id, viewOf(run, source))}
        prefetch={false}
        scroll={false}
        className="wrap-anywhere @max-lg:col-span-2 @max-lg:row-start-2 justify-self-start rounded font-medium hover:text-accent hover:underline"
      >
        <Ticked text={action ? inBrowserWords(title) : title} />
      </Link>
      <Facts line={line} />
      <div className="col-span-2 @lg:col-start-2 flex min-w-0 flex-col gap-1.5 empty:hidden">
        {output && <Output text={output} />}
        {detail && (
          <Markdown text={detail} className={clsx(!action && "line-clamp-6 text-muted")} />
        )}
        {files && files.length > 0 && <Files attempt={source.id} names={files} />}
        {action && (
          <div className="mt-0.5 flex flex-wrap gap-2 empty:hidden">
            <NeedAction {...action} />
          </div>
        )}
      </div>
    </li>
  );
}

function Facts({ line: { place, facts = [], diffstat, commit } }: { line: Line }): ReactNode {
  return (
    <p className="wrap-anywhere flex min-w-0 @lg:max-w-64 flex-wrap items-baseline justify-end gap-x-2.5 text-right text-faint text-xs tabular-nums empty:hidden">
      {place && <code>{placeText(place)}</code>}
      {facts.length > 0 && <span>{facts.join(" · ")}</span>}
      {diffstat && (
        <span>
          <span className="text-success">+{diffstat.additions}</span>{" "}
          <span className="text-danger">−{diffstat.deletions}</span> in{" "}
          {counted(diffstat.files, "file")}
        </span>
      )}
      {commit && <code>{shortSha(commit)}</code>}
    </p>
  );
}

function Files({ attempt, names }: { attempt: string; names: string[] }): ReactNode {
  const files = useEvidence(attempt).filter(({ name }) => names.includes(name));
  return <EvidenceFiles attempt={attempt} files={files} />;
}
