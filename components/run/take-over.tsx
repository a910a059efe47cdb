import { Hand, ShieldCheck } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useAction } from "@/components/api";
import { useColorScheme } from "@/components/shell/theme";
import { urls } from "@/components/shell/urls";
import { Button } from "@/components/ui/button";
import { CopyableCommand } from "@/components/ui/copy";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Field, Input } from "@/components/ui/field";
import { RefusalPanel } from "@/components/ui/notice";
import { Checkbox } from "@/components/ui/toggle";
import { canTakeOver, sessionOf, takeoverOf } from "@/lib/run/attempts/agent-session";
import { openContestOf } from "@/lib/run/candidates/queries";
import type { Work } from "@/lib/run/state";
import { shellWord } from "@/lib/words";
import { useRun } from "./context";
import { useNoStart, useUnsent } from "./use-steering";

export function TakeOverButton({ work }: { work: Work }): ReactNode {
  const { workspace, run } = useRun();
  const router = useRouter();
  const scheme = useColorScheme();
  const [open, setOpen] = useState(false);
  const [withSession, setWithSession] = useState(true);
  const session = sessionOf(run, work);
  const task = { run: run.id, task: work.id };
  const noStart = useNoStart();
  const terminal = useAction("open-task-terminal", {
    workspace,
    onSuccess: ({ id }) => router.push(urls.workspace(workspace, { terminal: id })),
  });
  const take = useAction("take-task", {
    workspace,
    onSuccess: () => terminal.mutate({ ...task, scheme, resume: withSession && session !== null }),
  });
  if (!open && !canTakeOver(run, work)) return null;
  return (
    <>
      <Button size="sm" icon={Hand} onClick={() => setOpen(true)}>
        Take over
      </Button>
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        title={`Take over: ${work.task.title}`}
        description={`${openContestOf(work) ? "You go on from the candidate that has come furthest, and all are stopped. " : work.current ? "Its agent is stopped. " : ""}You get a terminal in a worktree of your own, with the edits so far. The rest of the run goes on.`}
        confirmLabel="Open in a terminal"
        busy={take.isPending || terminal.isPending || terminal.isSuccess}
        refusal={(take.error ?? terminal.error)?.refusal}
        onConfirm={() => take.mutate({ ...task, noStart })}
      >
        {session && (
          <Checkbox
            label={`Go on in the ${session.agent.label} session`}
            hint="Otherwise you get a shell."
            checked={withSession}
            onChange={setWithSession}
          />
        )}
        {take.progress && (
          <p role="status" className="text-muted text-xs">
            {take.progress}
          </p>
        )}
      </ConfirmDialog>
    </>
  );
}

/** Shown while a person has the task. */
export function HandInForm({ work }: { work: Work }): ReactNode {
  const { workspace, run } = useRun();
  const [summary, setSummary] = useUnsent<string>("hand-in", work.id);
  const [unchanged, setUnchanged] = useState(false);
  const handIn = useAction("hand-in-task", { workspace, onSuccess: () => setSummary(null) });
  const handBack = useAction("hand-back-task", { workspace });
  const noStart = useNoStart();
  const worktree = takeoverOf(run, work)?.placement?.worktree;
  if (!worktree) return null;
  const task = { run: run.id, task: work.id, noStart };
  const refusal = (handIn.error ?? handBack.error)?.refusal;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        handIn.mutate({
          ...task,
          summary: summary ?? undefined,
          unchanged: unchanged || undefined,
        });
      }}
      className="mx-4 mt-3 flex max-h-3/5 shrink-0 flex-col gap-3 overflow-y-auto rounded-lg bg-warning-soft p-3"
    >
      <div>
        <p className="mb-0.5 font-medium text-warning text-xs">You have this task</p>
        <p>Whatever is in its worktree, committed or not, goes to the gate when you hand it in.</p>
      </div>
      <CopyableCommand command={`cd ${shellWord(worktree)}`} className="shrink-0" />
      <Field label="What you did" hint="For the commit message, and the tasks that build on it.">
        <Input value={summary ?? ""} onChange={(event) => setSummary(event.target.value)} />
      </Field>
      <Checkbox label="Nothing needed changing" checked={unchanged} onChange={setUnchanged} />
      {refusal && <RefusalPanel refusal={refusal} />}
      <div className="flex flex-wrap justify-end gap-2">
        <Button size="sm" busy={handBack.isPending} onClick={() => handBack.mutate(task)}>
          Hand back to the agent
        </Button>
        <Button
          type="submit"
          size="sm"
          variant="primary"
          icon={ShieldCheck}
          busy={handIn.isPending}
        >
          Hand in
        </Button>
      </div>
    </form>
  );
}
