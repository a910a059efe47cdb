import { type ReactNode, useMemo } from "react";
import { PlanGraph } from "@/components/graph/plan-graph";
import { RunEstimate } from "@/components/start/run-estimate";
import { Badge } from "@/components/ui/badge";
import { Markdown } from "@/components/ui/markdown";
import { Card, PageBody, Section } from "@/components/ui/page";
import type { TestCase } from "@/lib/plan/plan";
import { plannedTasks, plannersOf } from "@/lib/run/planning/queries";
import { workOf } from "@/lib/run/queries";
import type { Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { useRun } from "../context";
import { EditTaskButton } from "../edit-task";
import { SkipButton } from "../steer-task";
import { EditSpecButton, SavePlanButton } from "./plan-actions";

function TaskRow({ work, isEditable }: { work: Work; isEditable: boolean }): ReactNode {
  const { id, title, content, dependencies } = work.task;
  return (
    <li className="flex flex-col gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-2">
        <h3 className="wrap-anywhere min-w-0 flex-1 basis-48 font-semibold">
          <span className="mr-2 font-mono font-normal text-muted text-xs">{id}</span>
          {title}
          {dependencies.length > 0 && (
            <span className="ml-2 font-normal text-faint text-xs">
              after {listed(dependencies)}
            </span>
          )}
        </h3>
        {isEditable && (
          <div className="flex gap-2">
            <EditTaskButton work={work} />
            <SkipButton work={work} />
          </div>
        )}
      </div>
      {content.trim() !== title && <Markdown text={content} className="text-muted" />}
    </li>
  );
}

function CaseRow({ title, steps, expected, priority }: TestCase): ReactNode {
  const text = [
    ...steps.map((step, index) => `${index + 1}. ${step}`),
    "",
    `**Expected:** ${expected}`,
  ];
  return (
    <li className="flex flex-col gap-2 px-4 py-3">
      <h3 className="flex items-center gap-2 font-semibold">
        {title} <Badge className="capitalize">{priority}</Badge>
      </h3>
      <Markdown text={text.join("\n")} className="text-muted" />
    </li>
  );
}

/** What was asked for, and what the planner made of it. */
export function PlanTab(): ReactNode {
  const { workspace, run, readOnly } = useRun();
  const { spec, cases } = run.inputs;
  const tasks = useMemo(() => plannedTasks(run), [run]);
  const answers = plannersOf(run).flatMap((planner) => planner.answers);
  const stage = run.planning?.stage;
  const isEditable = stage === "proposed" && !readOnly;
  return (
    <PageBody narrow>
      <Section title="Request" actions={stage !== "writing" && !readOnly && <SavePlanButton />}>
        <Card className="divide-y">
          <Markdown text={run.origin.request?.text ?? ""} className="px-4 py-3" />
          {answers.map(({ question, answer }, index) => (
            <div key={index} className="px-4 py-3">
              <p className="text-faint text-xs">The planner asked</p>
              <Markdown text={question} className="text-muted" />
              <p className="mt-2 text-faint text-xs">You answered</p>
              <Markdown text={answer} />
            </div>
          ))}
          {run.planning?.objections.map((text, index) => (
            <div key={index} className="px-4 py-3">
              <p className="text-faint text-xs">You sent a plan back</p>
              <Markdown text={text} />
            </div>
          ))}
        </Card>
        {stage === "writing" && (
          <p className="text-muted">
            {tasks.length > 0
              ? "The plan below stays until the planner has finished a new one."
              : "The spec and the tasks appear here once the planner has finished."}
          </p>
        )}
      </Section>
      {spec && (
        <Section title="Spec" actions={isEditable && <EditSpecButton />}>
          <Card className="px-4 py-3">
            <Markdown text={spec.text} />
          </Card>
        </Section>
      )}
      {tasks.length > 0 && (
        <Section title="Tasks">
          {isEditable && (
            <RunEstimate workspace={workspace} input={{ run: run.id }} tasks={tasks} />
          )}
          {tasks.length > 1 && (
            <Card className="flex h-72 overflow-hidden">
              <PlanGraph tasks={tasks} embedded />
            </Card>
          )}
          <Card>
            <ul className="divide-y">
              {tasks.map(({ id }) => (
                <TaskRow key={id} work={workOf(run, id)} isEditable={isEditable} />
              ))}
            </ul>
          </Card>
        </Section>
      )}
      {cases.length > 0 && (
        <Section title="Test plan" description="A tester goes through these once all has landed.">
          <Card>
            <ul className="divide-y">
              {cases.map((each) => (
                <CaseRow key={each.id} {...each} />
              ))}
            </ul>
          </Card>
        </Section>
      )}
    </PageBody>
  );
}
