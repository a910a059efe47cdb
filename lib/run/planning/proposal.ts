import { ISSUE_LINE } from "@/lib/forge/issue-spec";
import { isObject, type JsonObject } from "@/lib/json";
import { graphFaults } from "@/lib/plan/check";
import { readWeft } from "@/lib/plan/formats/weft";
import type { Fault } from "@/lib/plan/reading";
import type { Failure } from "@/lib/run/attempts/failure";
import type { RunEvent } from "@/lib/run/events";
import type { Run } from "@/lib/run/state";
import { problemsOf, textSchema } from "@/lib/schema";
import { listed } from "@/lib/words";
import type { Proposal } from "./types";

/** These say what checks a task, what runs for it, or whether and how often it is built. */
const USERS_KEYS = ["validate", "command", "provider", "model", "candidates", "done"];

const MOST_FAULTS = 50;
const MOST_REPEATED_CHARACTERS = 100_000;

function isSet(task: unknown, key: string): boolean {
  const value = isObject(task) ? task[key] : null;
  return value != null && !(key === "done" && value === false);
}

function withoutUsersKeys(task: unknown): unknown {
  if (!isObject(task)) return task;
  return Object.fromEntries(Object.entries(task).filter(([key]) => !USERS_KEYS.includes(key)));
}

function faultWords({ file, task, message }: Fault): string {
  return task === null
    ? `In "${file.replace("test-plan.json", "cases")}": ${message}`
    : `Task "${task}": ${message}`;
}

/** Only the request says which issue a pull request closes. */
function withIssueOf(request: string, spec: string): string {
  const own = spec.replace(new RegExp(ISSUE_LINE, "gim"), "").trim();
  const line = ISSUE_LINE.exec(request)?.[0].trim();
  return line ? `${own}\n\n${line}\n` : `${own}\n`;
}

/** Reads a planner's result as `weft plan` reads a folder of tasks. */
function check(run: Run, { spec, tasks, cases }: JsonObject): Proposal & { faults: string[] } {
  const given = Array.isArray(tasks) ? tasks : [];
  const files = [
    { path: "tasks", text: JSON.stringify(given.map(withoutUsersKeys)) },
    { path: "test-plan.json", text: JSON.stringify({ cases: cases ?? [] }) },
  ];
  const reading = readWeft({ path: "tasks", files, toolSettings: "", selection: {} });
  const read = reading.entries.map(({ task }) => task);
  const written = run.planning?.keepsSpec ? null : textSchema.safeParse(spec);
  const faults = [
    ...(written?.error ? problemsOf(written.error).map((text) => `In "spec": ${text}`) : []),
    ...(given.length === 0
      ? ['The plan is empty: "tasks" must be a list of one task or more.']
      : []),
    ...[...reading.unread, ...reading.faults].map(faultWords),
    ...graphFaults(read).map(({ message }) => message),
  ];
  const request = run.origin.request?.text ?? "";
  return {
    spec: written?.success ? withIssueOf(request, written.data) : null,
    tasks: read,
    cases: reading.cases,
    faults,
  };
}

function ignoredKeys(tasks: unknown): RunEvent[] {
  const keys = USERS_KEYS.filter((key) => [tasks].flat().some((task) => isSet(task, key)));
  const text = `The planner's tasks set ${listed(keys.map((key) => `\`${key}\``))}, which only you may. That was left out.`;
  return keys.length > 0 ? [{ type: "noticed", text, work: null }] : [];
}

/** What a planner's result comes to. One task is a small job, which needs nobody's approval. */
export function judgePlan(run: Run, result: JsonObject): RunEvent[] | Failure {
  const { faults, ...proposal } = check(run, result);
  if (faults.length > 0) {
    const { spec, tasks, cases } = result;
    const plan = JSON.stringify({ spec, tasks, cases }, null, 2);
    return {
      reason: "bad-plan",
      faults: faults.slice(0, MOST_FAULTS),
      plan: plan.length <= MOST_REPEATED_CHARACTERS ? plan : null,
    };
  }
  const startsAtOnce = run.planning?.unseen || proposal.tasks.length === 1;
  return [
    { type: "plan-proposed", ...proposal },
    ...ignoredKeys(result.tasks),
    ...(startsAtOnce ? [{ type: "plan-accepted" } as const] : []),
  ];
}
