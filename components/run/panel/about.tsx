import type { ReactNode } from "react";
import { Markdown } from "@/components/ui/markdown";
import { Notice } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import { allAttemptsOf } from "@/lib/run/candidates/queries";
import { gateCommandsOf } from "@/lib/run/policy";
import { plannedChecks } from "@/lib/run/review/checks";
import type { Work } from "@/lib/run/state";
import { costOf, costText, tokensText } from "@/lib/view/cost";
import type { GraphNode, NodeKind } from "@/lib/view/graph";
import { nodeOfCheck } from "@/lib/view/graph-nodes";
import { checkText } from "@/lib/view/reviewers";
import { totalUsage } from "@/lib/view/status";
import { shortSha } from "@/lib/words";
import { useRun } from "../context";
import { Commands, Copyable, Fact, Facts } from "../details";

const PURPOSES: Record<Exclude<NodeKind, "task">, string> = {
  planner:
    "An agent reads the repository, and turns your request into a spec, tasks and a test plan. One task starts at once; a larger plan waits for your approval.",
  resolver:
    "This task's edits conflicted with work that had landed. A resolver starts on the merged tree and keeps what both sides meant; its result lands as the task.",
  validate:
    "Once every task has landed, the gate runs on the whole in a fresh worktree. A failure goes to the fixer.",
  proof:
    "Weft tests the tests. It lists those that were weakened and any edit to the gate's settings, runs the old tests on the result, and runs the new tests on the base. The reviewer judges what it finds.",
  reviewer: "An agent reads the spec and the whole diff. Its blockers and majors go to the fixer.",
  tester: "An agent runs the result and goes through the test plan, saving evidence as it goes.",
  fixer:
    "An agent fixes the open blockers and majors. Then the gate, the reviewer and the tester look again.",
  merge:
    "The target branch moved during the run, so it is merged in and gated before anything is applied.",
  approval: "The run waits here until you approve the result, in the Review tab.",
  apply:
    "The target branch is moved forward to the result. Your uncommitted edits are never overwritten.",
};

const SQUASH =
  "The result is made one commit, with exactly the files that passed the gate, before it is applied.";

export function About({ node, works }: { node: GraphNode; works: Work[] }): ReactNode {
  const { run, openNode } = useRun();
  const work = works.at(-1);
  const attempts = works.flatMap((each) => allAttemptsOf(run, each));
  const usage = totalUsage(attempts);
  const task = node.kind === "task" ? work : undefined;
  const check = plannedChecks(run.settings).find((each) => nodeOfCheck(each) === node.id);
  const brief = task?.task.content ?? check?.own?.instructions;
  const purpose = work?.squashOnto ? SQUASH : node.kind !== "task" && PURPOSES[node.kind];
  const notices = run.notices.filter((notice) => works.some(({ id }) => id === notice.work));
  return (
    <>
      {node.kind !== "task" && (
        <p className="text-muted">{check?.own ? checkText(check) : purpose}</p>
      )}
      {work?.cancelReason && <Notice title={work.cancelReason} />}
      {notices.map(({ text }, index) => (
        <Notice key={index} tone="warning" title={<Ticked text={text} />} />
      ))}
      <Facts>
        {task && task.task.dependencies.length > 0 && (
          <Fact name="Needs">
            {task.task.dependencies.map((id) => (
              <button
                key={id}
                type="button"
                onClick={() => openNode(id)}
                className="block rounded text-left text-accent hover:underline"
              >
                {run.work.get(id)?.task.title ?? id}
              </button>
            ))}
          </Fact>
        )}
        {task && (
          <Fact name="Gate">
            <Commands commands={gateCommandsOf(run, task)} />
          </Fact>
        )}
        {task?.task.command && (
          <Fact name="Command">
            <Commands commands={[task.task.command]} />
          </Fact>
        )}
        {task?.task.files && (
          <Fact name="Owns">
            <Commands commands={task.task.files} />
          </Fact>
        )}
        {node.kind === "validate" && (
          <Fact name="Gate">
            <Commands commands={run.settings.validate} />
          </Fact>
        )}
        {node.kind === "apply" && (
          <>
            <Fact name="From">
              <Copyable text={run.branch} />
            </Fact>
            <Fact name="To">
              <Copyable text={run.target} />
            </Fact>
          </>
        )}
        {work?.summary && (
          <Fact name="Reported">
            <Ticked text={work.summary} />
          </Fact>
        )}
        {work?.commit && (
          <Fact name="Landed as">
            <Copyable text={work.commit} shown={shortSha(work.commit)} />
          </Fact>
        )}
        {attempts.length > 0 && (
          <Fact name="Used in all">
            {tokensText(usage)} · {costText(costOf(attempts))}
          </Fact>
        )}
      </Facts>
      {work?.answers.map(({ question, answer }, index) => (
        <Notice key={index} title={question}>
          {answer}
        </Notice>
      ))}
      {brief && (
        <div className="border-t pt-4">
          <Markdown text={brief} />
        </div>
      )}
    </>
  );
}
