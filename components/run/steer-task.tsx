import { RotateCcw, SkipForward, SquareTerminal } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useAction, useOperation } from "@/components/api";
import { useColorScheme } from "@/components/shell/theme";
import { urls } from "@/components/shell/urls";
import { AgentFields, type AgentValue } from "@/components/start/agent-fields";
import { CandidateFields, type CandidatesValue } from "@/components/start/candidate-fields";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { toastError } from "@/components/ui/toast";
import { dependantsOf } from "@/lib/plan/graph";
import { preferredAgent } from "@/lib/run/attempts/agent-choice";
import { whyOnlyOnce } from "@/lib/run/candidates/queries";
import { isSettled, workOf } from "@/lib/run/queries";
import type { Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { useRun } from "./context";
import { useSteering } from "./use-steering";

/** Chooses among the agents on this machine and those of the run's config. */
export function RunAgentFields(props: {
  value: AgentValue;
  onChange(value: AgentValue): void;
}): ReactNode {
  const { run } = useRun();
  const installed = useOperation("installed-agents", {}).data;
  return (
    <AgentFields {...props} installed={installed} custom={Object.keys(run.settings.providers)} />
  );
}

export function RetryButton({ work }: { work: Work }): ReactNode {
  const { run } = useRun();
  const [agent, setAgent] = useState<AgentValue | null>(null);
  const [candidates, setCandidates] = useState<CandidatesValue>({ count: 1, providers: [] });
  const installed = useOperation("installed-agents", {}, { enabled: agent !== null }).data ?? [];
  const retry = useSteering("retry-task", () => setAgent(null));
  const isSkippedTask = work.phase === "cancelled" && work.kind === "task";
  if (work.phase !== "failed" && !isSkippedTask) return null;

  const { provider, model } = preferredAgent(run, work);
  const hasCandidates = candidates.count > 1;
  const isSpread = hasCandidates && candidates.providers.length > 0;
  function open(): void {
    retry.reset();
    setCandidates({ count: 1, providers: run.settings.candidateProviders });
    setAgent({ provider: provider ?? "", model: model ?? "" });
  }
  return (
    <>
      <Button size="sm" icon={RotateCcw} onClick={open}>
        Retry
      </Button>
      <ConfirmDialog
        open={agent !== null}
        onOpenChange={() => setAgent(null)}
        title={`Retry: ${work.task.title}`}
        description={
          hasCandidates
            ? "Each candidate starts afresh, and is told what went wrong. The edits so far stay on their ref."
            : "It gets fresh attempts, starts from its saved edits, and is told what went wrong."
        }
        confirmLabel="Retry"
        busy={retry.isPending}
        refusal={retry.error?.refusal}
        onConfirm={() =>
          retry.send({
            task: work.id,
            candidates: hasCandidates ? candidates.count : undefined,
            ...(isSpread
              ? { candidateProviders: candidates.providers }
              : {
                  provider: agent?.provider || undefined,
                  model: agent?.model.trim() || undefined,
                }),
          })
        }
      >
        {whyOnlyOnce(run, work) === null && (
          <CandidateFields
            value={candidates}
            available={[...Object.keys(run.settings.providers), ...installed]}
            onChange={setCandidates}
          />
        )}
        {agent && provider !== null && !isSpread && (
          <RunAgentFields value={agent} onChange={setAgent} />
        )}
      </ConfirmDialog>
    </>
  );
}

export function SkipButton({ work }: { work: Work }): ReactNode {
  const { run } = useRun();
  const [open, setOpen] = useState(false);
  const skip = useSteering("skip-task", () => setOpen(false));
  if (work.kind !== "task" || isSettled(work)) return null;

  const dependants = open
    ? dependantsOf(run.tasks, work.id).filter((id) => !isSettled(workOf(run, id)))
    : [];
  const without = dependants.length > 0 ? `it and what needs it (${listed(dependants)})` : "it";
  return (
    <>
      <Button size="sm" icon={SkipForward} onClick={() => setOpen(true)}>
        Skip
      </Button>
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        title={`Skip: ${work.task.title}`}
        description={`The run goes on without ${without}, and the reviewers are told. Its edits are kept, so you can retry it later.`}
        confirmLabel="Skip task"
        danger
        busy={skip.isPending}
        refusal={skip.error?.refusal}
        onConfirm={() => skip.send({ task: work.id })}
      />
    </>
  );
}

export function TerminalButton({ work }: { work: Work }): ReactNode {
  const { workspace, run } = useRun();
  const router = useRouter();
  const scheme = useColorScheme();
  const open = useAction("open-task-terminal", {
    workspace,
    onSuccess: ({ id }) => router.push(urls.workspace(workspace, { terminal: id })),
    onError: toastError,
  });
  if (!work.current && !work.saved) return null;
  return (
    <Button
      size="sm"
      icon={SquareTerminal}
      busy={open.isPending}
      onClick={() => open.mutate({ run: run.id, task: work.id, scheme })}
    >
      Open terminal
    </Button>
  );
}
