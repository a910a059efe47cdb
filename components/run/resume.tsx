import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import {
  type ApiError,
  call,
  type InputOf,
  type OutputOf,
  read,
  useOperation,
} from "@/components/api";
import type { AgentValue } from "@/components/start/agent-fields";
import { CommandList } from "@/components/start/commands";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Field, Input } from "@/components/ui/field";
import { toastError } from "@/components/ui/toast";
import { Checkbox } from "@/components/ui/toggle";
import { budgetFault } from "@/lib/run/attempts/agent-choice";
import type { Difference } from "@/lib/view/plan-difference";
import { dollars } from "@/lib/words";
import { useRun } from "./context";
import { RunAgentFields } from "./steer-task";

type Preview = OutputOf<"resume-changes"> & OutputOf<"run-commands">;

/** Resumes at once, unless the files changed meanwhile or `children` ask for `settings`. */
export function ResumeButton({
  label = "Resume",
  description = "Its files have changed since it last read them.",
  settings,
  also,
  variant = "primary",
  children,
}: {
  label?: string;
  description?: string;
  settings?: InputOf<"resume-run">["settings"];
  also?: Pick<InputOf<"resume-run">, "approvePlan" | "pr">;
  variant?: "primary" | "secondary";
  children?: ReactNode;
}): ReactNode {
  const {
    workspace,
    run: { id: run },
  } = useRun();
  const [preview, setPreview] = useState<Preview | null>(null);
  const resume = useMutation<void, ApiError, Preview>({
    async mutationFn({ approved, digest }) {
      if (!approved) await call("approve-commands", { digest }, { workspace });
      await call("resume-run", { run, settings, ...also }, { workspace });
      setPreview(null);
    },
  });
  const look = useMutation({
    async mutationFn() {
      resume.reset();
      const [{ changes }, commands] = await Promise.all([
        read("resume-changes", { run }, { workspace }),
        read("run-commands", { run }, { workspace }),
      ]);
      if (children || changes.length > 0 || !commands.approved)
        setPreview({ changes, ...commands });
      else await resume.mutateAsync({ changes, ...commands });
    },
    onError: toastError,
  });
  const needsApproval = preview?.approved === false;
  return (
    <>
      <Button
        size="sm"
        variant={variant}
        icon={Play}
        busy={look.isPending}
        onClick={() => look.mutate()}
      >
        {label}
      </Button>
      <ConfirmDialog
        open={preview !== null}
        onOpenChange={() => setPreview(null)}
        size={preview?.changes.length ? "md" : "sm"}
        title={children ? label : "Resume with these changes?"}
        description={description}
        confirmLabel={needsApproval ? "Approve and resume" : "Resume"}
        busy={resume.isPending}
        refusal={resume.error?.refusal}
        onConfirm={() => preview && resume.mutate(preview)}
      >
        {children}
        {preview?.changes.map((change, index) => (
          <Change key={index} {...change} />
        ))}
        {needsApproval && (
          <div>
            <p className="mb-1.5 font-medium">It will run these commands</p>
            <CommandList commands={preview.commands} />
          </div>
        )}
      </ConfirmDialog>
    </>
  );
}

function Change({ text, lines }: Difference): ReactNode {
  return (
    <div className="wrap-anywhere">
      <p className="font-medium">{text}</p>
      <pre className="mt-1.5 whitespace-pre-wrap rounded-md border bg-sunken px-2.5 py-1.5 text-muted text-xs empty:hidden">
        {lines.map((line, index) => (
          <span
            key={index}
            className={clsx(
              "block",
              line.startsWith("+") && "text-success",
              line.startsWith("-") && "text-danger",
            )}
          >
            {line}
          </span>
        ))}
      </pre>
    </div>
  );
}

export function RaiseBudgetButton(): ReactNode {
  const { run } = useRun();
  const [budget, setBudget] = useState(String(Math.ceil((run.costUsd ?? 0) * 2)));
  return (
    <ResumeButton
      label="Raise the budget"
      description={`The run has spent ${dollars(run.costUsd)} so far.`}
      settings={{ budgetUsd: Number(budget) }}
    >
      <Field label="Budget for the whole run, in US dollars">
        <Input
          type="number"
          required
          min={run.costUsd ?? 0}
          step="any"
          value={budget}
          onChange={(event) => setBudget(event.target.value)}
        />
      </Field>
    </ResumeButton>
  );
}

export function RaiseTokensButton(): ReactNode {
  const { spentTokens } = useRun().run;
  const [budget, setBudget] = useState(String(2 * spentTokens));
  return (
    <ResumeButton
      label="Raise the budget"
      description={`The run has used ${spentTokens.toLocaleString("en")} tokens so far.`}
      settings={{ budgetTokens: Number(budget) }}
    >
      <Field label="Budget for the whole run, in tokens">
        <Input
          type="number"
          required
          min={spentTokens + 1}
          value={budget}
          onChange={(event) => setBudget(event.target.value)}
        />
      </Field>
    </ResumeButton>
  );
}

export function SwitchAgentButton(): ReactNode {
  const { settings } = useRun().run;
  const installed = useOperation("installed-agents", {}).data ?? [];
  const another = [...installed, ...Object.keys(settings.providers)].find(
    (name) => name !== settings.provider,
  );
  const [chosen, setChosen] = useState<AgentValue | null>(null);
  const agent = chosen ?? { provider: another ?? settings.provider ?? "", model: "" };
  const [dropsBudget, setDropsBudget] = useState(false);
  const isBudgetInTheWay = budgetFault(settings, agent.provider) !== null;
  return (
    <ResumeButton
      label="Use another agent"
      description="The run goes on now, with this agent as its default."
      settings={{
        provider: agent.provider,
        model: agent.model.trim() || null,
        ...(isBudgetInTheWay && dropsBudget && { budgetUsd: null, budgetTokens: null }),
      }}
    >
      <RunAgentFields value={agent} onChange={setChosen} />
      {isBudgetInTheWay && (
        <Checkbox
          label="Go on without the budget"
          hint="This agent does not report what the budget counts, so it cannot be kept."
          checked={dropsBudget}
          onChange={setDropsBudget}
        />
      )}
    </ResumeButton>
  );
}
