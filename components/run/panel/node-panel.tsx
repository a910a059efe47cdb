import clsx from "clsx";
import { ListTree, Maximize2, Minimize2, X } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useEffect,
  useRef,
  useState,
} from "react";
import { NodeTag, StateIcon } from "@/components/graph/node-look";
import { Button, IconButton } from "@/components/ui/button";
import { type Tab, Tabs } from "@/components/ui/tabs";
import { asShown } from "@/lib/run/candidates/progress";
import { LIVE_TEST } from "@/lib/run/review/checks";
import { findingsOnRecord } from "@/lib/run/review/outcome";
import type { Work } from "@/lib/run/state";
import type { GraphNode } from "@/lib/view/graph";
import { isAttempt, jobsOfNode, nodeOfFinding, worksOfNode } from "@/lib/view/graph-nodes";
import { AnswerForm } from "../answer-form";
import { Cases } from "../cases";
import { useRun } from "../context";
import { EditTaskButton } from "../edit-task";
import { FindingCard } from "../findings";
import { ProofList } from "../proof";
import { ReopenButton } from "../reopen-task";
import { ResumeButton } from "../resume";
import { RetryButton, SkipButton, TerminalButton } from "../steer-task";
import { HandInForm, TakeOverButton } from "../take-over";
import { About } from "./about";
import { Candidates } from "./candidates";
import { Changes } from "./changes";
import { JobLog, JobPicker } from "./jobs";

type PanelTab = "proof" | "log" | "candidates" | "changes" | "cases" | "findings" | "about";

/** One candidate may ask while others work. */
function isAsking({ phase, question }: Work): boolean {
  return phase === "blocked" || (phase === "running" && question !== null);
}

/** Takes the focus when it opens, and gives it back when it closes. */
function useFocusOnOpen(): RefObject<HTMLElement | null> {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    if (!panel.current?.contains(opener)) panel.current?.focus({ preventScroll: true });
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    };
  }, []);
  return panel;
}

export function NodePanel({
  node,
  job: chosenJob,
}: {
  node: GraphNode;
  job: string | null;
}): ReactNode {
  const { run, readOnly, openNode, openTab } = useRun();
  const panel = useFocusOnOpen();
  const [wide, setWide] = useState(false);
  const [chosenTab, setTab] = useState<PanelTab | null>(null);

  const works = worksOfNode(run, node.id);
  const latest = works.at(-1);
  const work = latest && asShown(run, latest);
  const jobs = jobsOfNode(run, node.id);
  // A gate that passed says less than the attempt before it.
  const notable = jobs.filter((each) => isAttempt(each) || each.result?.kind !== "passed");
  const telling =
    notable.findLast((each) => each.work === work?.id) ?? notable.at(-1) ?? jobs.at(-1);
  const job = jobs.find(({ id }) => id === chosenJob) ?? telling;
  const builders = jobs.filter(isAttempt).filter(({ role }) => role !== "judge");
  const earlier = builders.filter((each) => job && jobs.indexOf(each) <= jobs.indexOf(job));
  const attempt = earlier.findLast((each) => each.work === job?.work) ?? earlier.at(-1);
  const hasCandidates = node.kind === "task" && work?.contests !== undefined;
  const findings = findingsOnRecord(run).filter(
    (found) =>
      nodeOfFinding(found) === node.id ||
      (node.kind === "fixer" && works.some((each) => each.findings.includes(found.id))),
  );
  const round = run.rounds.find(({ checks }) => attempt && checks[LIVE_TEST.id] === attempt.work);

  const proof = node.kind === "proof" ? run.rounds.findLast((each) => each.proof)?.proof : null;

  const offered: (Tab<PanelTab> | false)[] = [
    Boolean(proof) && { id: "proof", label: "Result" },
    hasCandidates && { id: "candidates", label: "Candidates" },
    job !== undefined && { id: "log", label: "Log" },
    attempt !== undefined &&
      node.kind !== "planner" &&
      node.kind !== "reviewer" &&
      node.kind !== "tester" && { id: "changes", label: "Changes" },
    node.kind === "tester" && { id: "cases", label: "Cases" },
    findings.length > 0 && { id: "findings", label: "Findings", count: findings.length },
    { id: "about", label: node.kind === "task" ? "Task" : "About" },
  ];
  const tabs = offered.filter((each) => each !== false);
  const opening =
    node.kind === "tester" && work?.phase === "done" ? "cases" : (tabs[0]?.id ?? "about");
  const wanted =
    chosenTab ??
    ((proof || hasCandidates) && (chosenJob || work?.phase === "failed") ? "log" : null);
  const tab = tabs.find(({ id }) => id === wanted)?.id ?? opening;

  function openLog(id: string): void {
    setTab("log");
    openNode(node.id, id);
  }

  function showPlan(): void {
    openNode(null);
    openTab("plan");
  }

  function closeOnEscape(event: KeyboardEvent): void {
    // A dialog that was opened from here has its own Escape, and a half-written answer is kept.
    const isOurs =
      event.target instanceof HTMLElement &&
      panel.current?.contains(event.target) &&
      !event.target.matches("textarea");
    if (event.key === "Escape" && isOurs) openNode(null);
  }

  return (
    <aside
      ref={panel}
      tabIndex={-1}
      aria-label={node.title}
      onKeyDown={closeOnEscape}
      className={clsx(
        "flex min-w-0 shrink-0 flex-col bg-surface outline-none max-lg:absolute max-lg:inset-0 max-lg:z-20 lg:border-l",
        wide ? "lg:w-3/4" : "lg:w-[min(46%,38rem)]",
      )}
    >
      <div className="flex shrink-0 items-start gap-2.5 pt-3 pr-2 pl-4">
        <StateIcon state={node.state} className="mt-0.75" />
        <div className="min-w-0 flex-1">
          <h2 className="wrap-anywhere line-clamp-2 font-semibold text-base">{node.title}</h2>
          <p className="flex items-center gap-2 text-muted text-xs">
            {node.kind === "task" && <NodeTag node={node} />}
            <span className="truncate">{node.detail}</span>
          </p>
        </div>
        <div className="-mt-0.5 flex">
          <IconButton
            size="sm"
            label={wide ? "Narrow the panel" : "Widen the panel"}
            icon={wide ? Minimize2 : Maximize2}
            onClick={() => setWide(!wide)}
            className="max-lg:hidden"
          />
          <IconButton size="sm" label="Close the panel" icon={X} onClick={() => openNode(null)} />
        </div>
      </div>
      {!readOnly && work && isAsking(work) && <AnswerForm work={work} />}
      {!readOnly && work && <HandInForm work={work} />}
      {!readOnly && work && (
        <div className="flex shrink-0 flex-wrap gap-2 px-4 pt-2.5 empty:hidden touch:*:min-h-10">
          {node.kind === "planner" && run.planning?.stage === "proposed" && (
            <Button size="sm" icon={ListTree} onClick={showPlan}>
              See the plan
            </Button>
          )}
          <RetryButton work={work} />
          {work.phase === "blocked" && work.rewording && (
            <ResumeButton label="Check it again" variant="secondary" />
          )}
          <EditTaskButton work={work} />
          <ReopenButton work={work} />
          <TakeOverButton work={work} />
          <TerminalButton work={work} />
          <SkipButton work={work} />
        </div>
      )}
      <Tabs<PanelTab>
        label="Views of the node"
        tabs={tabs}
        value={tab}
        onChange={setTab}
        className="[&>div:first-child]:px-2"
      >
        {job && (tab === "log" || tab === "changes" || tab === "cases") && (
          <JobPicker
            jobs={tab === "log" ? jobs : builders}
            chosen={tab === "log" ? job : (attempt ?? job)}
            onChoose={(id) => openNode(node.id, id)}
          />
        )}
        {tab === "log" && job && <JobLog key={job.id} job={job} work={work} />}
        {tab === "changes" && attempt && <Changes key={attempt.id} attempt={attempt} />}
        {tab === "candidates" && work && <Candidates task={work} onLog={openLog} />}
        {tab === "proof" && proof && (
          <Scrolling>
            <ProofList proof={proof} onLog={openLog} />
          </Scrolling>
        )}
        {tab === "cases" && (
          <Scrolling>
            <Cases round={round} />
          </Scrolling>
        )}
        {tab === "findings" && (
          <Scrolling>
            {findings.map((finding) => (
              <FindingCard key={finding.id} finding={finding} />
            ))}
          </Scrolling>
        )}
        {tab === "about" && (
          <Scrolling>
            <About node={node} works={works} />
          </Scrolling>
        )}
      </Tabs>
    </aside>
  );
}

function Scrolling({ children }: { children: ReactNode }): ReactNode {
  return (
    <div
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      className="relative flex min-h-0 flex-1 flex-col gap-4 overflow-y-auto p-4 -outline-offset-2"
    >
      {children}
    </div>
  );
}
