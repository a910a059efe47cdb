import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo, useState } from "react";
import { read } from "@/components/api";
import { StateIcon } from "@/components/graph/node-look";
import { useRun } from "@/components/run/context";
import { lookOfRun } from "@/components/run/run-state";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy";
import { Card, PageBody, Section } from "@/components/ui/page";
import { reportingAttempt } from "@/lib/report/evidence";
import type { Gathered } from "@/lib/report/line";
import { reportMarkdown } from "@/lib/report/markdown";
import { type Report, type Section as ReportSection, runReport } from "@/lib/report/report";
import { LIVE_TEST } from "@/lib/run/review/checks";
import { ReportLine } from "./report-line";

const FIRST_SHOWN = 10;
/** A need is tall, with its failing lines and its buttons. */
const FIRST_NEEDS = 3;

function useGathered(): Gathered | undefined {
  const { workspace, run } = useRun();
  const commits = [...run.work.values()].filter(({ commit }) => commit !== null).length;
  return useQuery({
    queryKey: [
      "report-facts",
      workspace,
      run.id,
      run.tip,
      commits,
      reportingAttempt(run, LIVE_TEST),
    ],
    queryFn: ({ signal }) => read("report-facts", { run: run.id }, { workspace, signal }),
    placeholderData: keepPreviousData,
  }).data;
}

/** It is made here from the run's events, so it is live, and is still there when the manager is not. */
export function ReportView(): ReactNode {
  const { run, driverAlive, card } = useRun();
  const gathered = useGathered();
  const report = useMemo(
    () => runReport(run, { now: Date.now(), driverAlive }, gathered, card),
    [run, driverAlive, gathered, card],
  );
  return (
    <PageBody narrow>
      <Verdict report={report} />
      {report.sections.map((section) => (
        <Lines key={section.id} section={section} />
      ))}
    </PageBody>
  );
}

function Verdict({ report }: { report: Report }): ReactNode {
  const { card } = useRun();
  const markdown = useMemo(() => reportMarkdown(report), [report]);
  return (
    <section aria-label="Verdict" className="flex items-start gap-3">
      <StateIcon state={lookOfRun(card).state} className="mt-0.5 size-6!" />
      <div className="min-w-0 flex-1">
        <h2 className="wrap-anywhere font-semibold text-lg tracking-tight">{report.verdict}</h2>
        <p className="mt-0.5 text-muted tabular-nums">{report.summary}</p>
        <div className="mt-2.5 flex flex-wrap gap-1.5 empty:hidden">
          {report.caveats.map((caveat) => (
            <Badge key={caveat} tone="warning">
              {caveat}
            </Badge>
          ))}
        </div>
      </div>
      <CopyButton text={markdown} label="Copy as Markdown" />
    </section>
  );
}

function Lines({ section: { id, title, lines } }: { section: ReportSection }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const first = id === "needs" ? FIRST_NEEDS : FIRST_SHOWN;
  // A button in place of a line or two would save nothing.
  const isLong = lines.length > first + 2;
  const shown = isLong && !showsAll ? lines.slice(0, first) : lines;
  return (
    <Section title={title}>
      <Card className="@container overflow-hidden">
        <ul className="divide-y">
          {shown.map((line, index) => (
            <ReportLine key={`${line.source.id} ${index}`} line={line} />
          ))}
        </ul>
        {isLong && (
          <div className="border-t bg-sunken px-2 py-1.5">
            <Button size="sm" variant="ghost" onClick={() => setShowsAll(!showsAll)}>
              {showsAll ? "Show fewer" : `Show all ${lines.length}`}
            </Button>
          </div>
        )}
      </Card>
    </Section>
  );
}
