import { FileSearch, SquareTerminal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { PlanGraph } from "@/components/graph/plan-graph";
import { urls } from "@/components/shell/urls";
import { LinkButton } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Spinner } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import { faultText } from "@/lib/plan/reading";
import { adviceOf, type PlanCheck } from "@/lib/plan/report";
import type { Refusal } from "@/lib/refusal";
import { inBrowserWords } from "@/lib/view/browser-words";
import { counted } from "@/lib/words";

const FIRST_LINES = 3;
const MOST_LINES = 100;

export function PlanCheckView({
  workspace,
  check,
  refusal,
  hasPlan,
}: {
  workspace: string;
  check: PlanCheck | undefined;
  refusal: Refusal | undefined;
  hasPlan: boolean;
}): ReactNode {
  let content: ReactNode = <Spinner label="Checking the plan" className="m-auto" />;
  if (!hasPlan) content = <NoPlan workspace={workspace} />;
  else if (refusal) content = <RefusalPanel refusal={refusal} className="m-4" />;
  else if (check) content = <Checked check={check} />;
  return (
    <section
      aria-label="Plan check"
      className="flex min-w-0 flex-col max-lg:shrink-0 max-lg:border-t lg:flex-1"
    >
      {content}
    </section>
  );
}

function NoPlan({ workspace }: { workspace: string }): ReactNode {
  return (
    <EmptyState
      icon={FileSearch}
      title="No tasks to run yet"
      className="flex-1 bg-sunken"
      description={
        <Ticked text="Describe a change, and a planner writes the tasks. Or ask your own agent for `to-spec` and then `to-tasks`, or type the path of a plan. A Markdown checklist or plan runs as it is, and so do plans from Task Master, spec-kit, Kiro, OpenSpec, Ralph, beads, Backlog.md and ruah." />
      }
    >
      <LinkButton icon={SquareTerminal} href={urls.workspace(workspace)}>
        Write them in a terminal
      </LinkButton>
    </EmptyState>
  );
}

function Figure({
  name,
  value,
  note,
}: {
  name: string;
  value: ReactNode;
  note: string;
}): ReactNode {
  return (
    <div className="min-w-0 px-4 py-2.5 md:px-5">
      <dt className="text-faint text-xs">{name}</dt>
      <dd className="truncate">
        <span className="font-semibold text-base tabular-nums">{value}</span>{" "}
        <span className="text-muted text-xs">{note}</span>
      </dd>
    </div>
  );
}

/** Long advice is `folded`, so that it leaves room for the graph. */
function Lines({ lines, folded }: { lines: readonly string[]; folded?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const canFold = folded && lines.length > FIRST_LINES + 1;
  const most = canFold && !isOpen ? FIRST_LINES : MOST_LINES;
  return (
    <ul className="space-y-0.5">
      {lines.slice(0, most).map((line, index) => (
        <li key={index}>
          <Ticked text={inBrowserWords(line)} />
        </li>
      ))}
      {most === MOST_LINES && lines.length > most && <li>and {lines.length - most} more</li>}
      {canFold && (
        <li>
          <button
            type="button"
            aria-expanded={isOpen}
            className="rounded font-medium text-ink hover:underline"
            onClick={() => setOpen(!isOpen)}
          >
            {isOpen ? "Show fewer" : `Show ${lines.length - FIRST_LINES} more`}
          </button>
        </li>
      )}
    </ul>
  );
}

function Checked({ check }: { check: PlanCheck }): ReactNode {
  const { tasks, analysis, faults, question, warnings, criticalPath } = check;
  const done = tasks.length - analysis.openTasks;
  const advice = faults.length > 0 ? [] : adviceOf(analysis);
  const isClean = faults.length + warnings.length + advice.length === 0 && !question;
  return (
    <>
      {faults.length === 0 && analysis.openTasks > 0 && (
        <dl className="grid shrink-0 grid-cols-2 border-b xl:grid-cols-4 xl:divide-x">
          <Figure
            name="To run"
            value={analysis.openTasks}
            note={`${analysis.openTasks === 1 ? "task" : "tasks"}${done > 0 ? `, ${done} done` : ""}`}
          />
          <Figure name="Longest chain" value={criticalPath.length} note="in a row" />
          <Figure
            name="Best speed-up"
            value={`${Number(analysis.speedUp.toFixed(1))}×`}
            note="over one agent"
          />
          <Figure name="Worth running" value={analysis.usefulConcurrency} note="at once, at most" />
        </dl>
      )}
      {tasks.length > 0 && (
        <div className="min-h-0 border-b max-lg:h-72 lg:flex-1">
          <PlanGraph tasks={tasks} faults={faults} embedded />
        </div>
      )}
      <div
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className="flex shrink-0 flex-col gap-2 overflow-y-auto p-4 -outline-offset-2 lg:max-h-2/5"
      >
        {faults.length > 0 && (
          <Notice
            tone="danger"
            title={`${counted(faults.length, "fault")} to correct before this plan can run`}
          >
            <Lines lines={faults.map(faultText)} />
          </Notice>
        )}
        {question && (
          <Notice tone="warning" title="Choose what to run">
            <Ticked text={inBrowserWords(question)} />
          </Notice>
        )}
        {faults.length === 0 && analysis.openTasks === 0 && (
          <Notice
            tone="success"
            title="Every task in this plan is done, so nothing is left to run."
          />
        )}
        {advice.map(({ title, lines }) => (
          <Notice key={title} tone="warning" title={title}>
            <Lines lines={lines} folded />
          </Notice>
        ))}
        {warnings.length > 0 && (
          <Notice title="How the plan was read">
            <Lines lines={warnings} />
          </Notice>
        )}
        {isClean && analysis.openTasks > 0 && (
          <Notice
            tone="success"
            title={`The plan check found nothing to mend.${check.cases.length > 0 ? ` The test plan has ${counted(check.cases.length, "case")}.` : ""}`}
          />
        )}
      </div>
    </>
  );
}
