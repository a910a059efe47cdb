import { addOwnWork, newWork } from "@/lib/run/attempts/reducers";
import type { Reducers } from "@/lib/run/draft";
import { userTasks, workWhere } from "@/lib/run/queries";
import { AUTOMATIC, type Run } from "@/lib/run/state";
import { Table } from "@/lib/run/table";
import { plannersOf } from "./queries";
import type { PlanningEvent } from "./types";

function setSpec(run: Run, text: string): void {
  run.inputs = { ...run.inputs, spec: { name: "spec.md", text } };
  // A file that was saved earlier must not undo this at the next resume.
  run.origin = { ...run.origin, specPath: null };
}

function forgetTasks(run: Run): void {
  const own = workWhere(run, ({ kind }) => kind !== "task");
  run.work = new Table(
    own.map(({ id }) => id),
    own,
  );
  run.notices = run.notices.filter(({ work }) => work === null || run.work.has(work));
  run.removed = [];
  run.origin = { ...run.origin, planPath: null };
}

export const planningReducers: Reducers<PlanningEvent> = {
  "plan-requested"(draft, { work, unseen, objection }) {
    const { run } = draft;
    const number = plannersOf(run).length + 1;
    addOwnWork(
      draft,
      { id: work, kind: "plan", title: number > 1 ? `Planner ${number}` : "Planner" },
      {},
    );
    // A spec that was saved with the plan is still the planner's.
    const hasNamedSpec = run.origin.specPath !== null && run.origin.planPath === null;
    run.planning = {
      stage: "writing",
      unseen,
      keepsSpec: hasNamedSpec || (run.planning?.keepsSpec ?? false),
      objections: [...(run.planning?.objections ?? []), ...(objection === null ? [] : [objection])],
    };
  },
  "plan-proposed"(draft, { spec, tasks, cases }) {
    const { run } = draft;
    forgetTasks(run);
    for (const task of tasks) {
      draft.put("work", task.id, { ...newWork("task", task, AUTOMATIC), planned: task });
    }
    run.tasks = tasks;
    run.revision += 1;
    run.inputs = { ...run.inputs, cases };
    if (spec !== null) setSpec(run, spec);
    run.planning &&= { ...run.planning, stage: "proposed" };
  },
  "plan-accepted"({ run }) {
    run.planning &&= { ...run.planning, stage: "accepted" };
  },
  "spec-edited": ({ run }, { text }) => setSpec(run, text),
  "plan-saved"(draft, { planPath, specPath }) {
    const { run } = draft;
    run.origin = { ...run.origin, planPath, specPath };
    for (const { id, task, phase } of userTasks(run)) {
      draft.work(id, { planned: phase === "cancelled" ? null : task });
    }
  },
};
