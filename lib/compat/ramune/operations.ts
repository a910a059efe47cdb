import { z } from "zod";
import type { Task } from "@/lib/plan/plan";
import { referenceSchema, taskFields } from "@/lib/plan/task-schema";
import { ok, type Result, refuse } from "@/lib/refusal";
import { acceptAll, type Step } from "@/lib/run/accept";
import { findWork } from "@/lib/run/acceptors";
import type { Actor } from "@/lib/run/actors";
import { nameOf } from "@/lib/run/queries";
import { MANUAL, type Run, type Work } from "@/lib/run/state";
import { closedObject, textSchema } from "@/lib/schema";
import { firstLine } from "@/lib/words";
import { END, START, statusOf, taskIdOf } from "./graph";

const newNode = closedObject({
  id: taskFields.id.refine((id) => id !== START && id !== END, "is the name of a boundary"),
  title: textSchema,
  effect: z.enum(["read_only", "repository_change"]).default("repository_change"),
  content: taskFields.content.optional().describe("The brief; by default the title."),
  files: z.array(textSchema).optional().describe("Globs that only this node may write to."),
  shared_files: z.array(textSchema).optional().describe("Globs it writes to beside other nodes."),
});

const edge = {
  from: referenceSchema.describe(`The node it comes after, or "${START}".`),
  to: referenceSchema.describe(`The node it comes before, or "${END}".`),
  newNode,
};

export const graphOperationSchema = z.discriminatedUnion("type", [
  z
    .object({ type: z.literal("insert_node"), ...edge })
    .describe("Puts a node in place of the edge from `from` to `to`."),
  z
    .object({ type: z.literal("insert_parallel_node"), ...edge })
    .describe("Adds a node after `from` and before `to`, beside whatever is between them."),
  z
    .object({ type: z.literal("reopen"), nodeId: referenceSchema, resolution: textSchema })
    .describe(
      "Has a blocked, aborted or done node worked on again. Its worker reads `resolution`.",
    ),
  z
    .object({ type: z.literal("abort"), nodeId: referenceSchema })
    .describe("Gives up a node, and those that depend on it."),
]);

type GraphOperation = z.output<typeof graphOperationSchema>;
type Insertion = Extract<GraphOperation, { newNode: unknown }>;

function taskFor({ from, newNode: node }: Insertion): Task {
  return {
    id: node.id,
    title: firstLine(node.title, 200),
    content: node.content ?? node.title,
    dependencies: from === START ? [] : [taskIdOf(from)],
    done: false,
    ...(node.effect === "read_only" && { readOnly: true }),
    ...(node.files?.length && { files: node.files }),
    ...(node.shared_files?.length && { sharedFiles: node.shared_files }),
  };
}

/** The planner may edit the graph around work that is under way, but not under it. */
function unlessUnderWay(
  run: Run,
  node: string,
  choose: (work: Work) => Result<Step[]>,
): Result<Step[]> {
  const found = findWork(run, taskIdOf(node));
  if (!found.ok) return found;
  const status = statusOf(run, found.value);
  if (status !== "running" && status !== "integrating") return choose(found.value);
  const hint = "Wait for it, or have the orchestrator abandon its claim.";
  return refuse("node-active", `${nameOf(found.value)} is ${status}.`, hint);
}

function insert(run: Run, operation: Insertion): Result<Step[]> {
  const task = taskFor(operation);
  const add: Step = { type: "add-tasks", tasks: [task], control: MANUAL };
  if (operation.to === END) return ok([add]);
  return unlessUnderWay(run, operation.to, (to) => {
    const before = to.task.dependencies;
    const from = taskIdOf(operation.from);
    const splices = operation.type === "insert_node";
    if (splices && !(from === START ? before.length === 0 : before.includes(from))) {
      const message = `There is no edge from ${operation.from} to ${operation.to}.`;
      return refuse("no-edge", message, "insert_parallel_node needs none.");
    }
    const dependencies = [...before.filter((id) => !splices || id !== from), task.id];
    return ok([add, { type: "edit-task", work: to.id, changes: { dependencies } }]);
  });
}

function reopen({ id: work, phase }: Work, note: string): Step {
  if (phase === "done") return { type: "reopen-task", work, note };
  return phase === "blocked"
    ? { type: "answer", work, answer: note }
    : { type: "retry", work, agent: null, note };
}

function translate(run: Run, operation: GraphOperation): Result<Step[]> {
  if ("newNode" in operation) return insert(run, operation);
  return unlessUnderWay(run, operation.nodeId, (work) =>
    ok([
      operation.type === "reopen"
        ? reopen(work, operation.resolution)
        : { type: "skip", work: work.id },
    ]),
  );
}

/** Each is tried before it is taken, so that a refusal can say which operation it is about. */
export function operationSteps(operations: readonly GraphOperation[], actor: Actor): Step[] {
  const steps = operations.map(
    (operation, index): Step =>
      (run) => {
        const step: Step = (current) => translate(current, operation);
        const tried = acceptAll(run, actor, [step], run.updatedAt);
        if (tried.ok) return ok([step]);
        const { code, message, hint } = tried.refusal;
        const which = `Operation ${index + 1} (${operation.type})`;
        return refuse(code, `${which}: ${message} No operation was applied.`, hint);
      },
  );
  return [...steps, { type: "close-revision" }];
}
