import { useRouter } from "next/navigation";
import type { FormEvent, ReactNode } from "react";
import { type OutputOf, useAction, useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { LinkButton } from "@/components/ui/button";
import { Field, Select, Textarea } from "@/components/ui/field";
import { submitOnCommandEnter } from "@/components/ui/keys";
import { RefusalPanel } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import { useKept } from "@/components/ui/use-kept";
import { StartButton } from "./form-parts";
import { EXAMPLE_REQUEST, requestInput, useRequest } from "./request";

/** Starts a run from a sentence, with the repository's own settings. */
export function RequestBox({ workspaces }: { workspaces: OutputOf<"workspaces"> }): ReactNode {
  const [chosen, choose] = useKept<string>(["request-workspace"]);
  const workspace = workspaces.find(({ id }) => id === chosen) ?? workspaces[0];
  if (!workspace) return null;
  return <Box workspace={workspace.id} workspaces={workspaces} onChoose={choose} />;
}

/** Why New run comes first, if it does. It shows the commands, and warns of a run without a gate. */
function detourFor({ approved, commands }: OutputOf<"run-commands">): string | null {
  if (!approved) return "Next, you approve the commands that it will run.";
  const isGated = commands.some(({ kind }) => kind === "gate");
  return isGated ? null : "This repository names no checks, so you confirm the run first.";
}

function Box({
  workspace,
  workspaces,
  onChoose,
}: {
  workspace: string;
  workspaces: OutputOf<"workspaces">;
  onChoose(workspace: string): void;
}): ReactNode {
  const router = useRouter();
  const [{ text }, setRequest] = useRequest(workspace);
  const isEmpty = text.trim() === "";
  const commands = useOperation(
    "run-commands",
    { fromText: true },
    { workspace, enabled: !isEmpty },
  );
  const start = useAction("start-from-text", { workspace, onSuccess: () => setRequest(null) });
  const busy = start.isPending || start.isSuccess;
  const refusal = start.error?.refusal;
  const detour = commands.data && detourFor(commands.data);

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (isEmpty) return;
    if (!commands.data || detour) router.push(urls.start(workspace));
    else {
      start.mutate(
        { ...requestInput({ text }), settings: { defaultSandbox: "strict" } },
        { onSuccess: ({ id }) => router.push(urls.run(workspace, id)) },
      );
    }
  }

  return (
    <Card>
      <form onSubmit={submit} className="flex flex-col gap-3 p-4">
        <Field label="Describe the change">
          <Textarea
            rows={2}
            value={text}
            disabled={busy}
            placeholder={EXAMPLE_REQUEST}
            onChange={({ target }) => setRequest({ text: target.value })}
            onKeyDown={submitOnCommandEnter}
          />
        </Field>
        {refusal && refusal.code !== "cancelled" && <RefusalPanel refusal={refusal} />}
        <div className="flex flex-wrap items-center justify-end gap-2">
          {workspaces.length > 1 && (
            <Select
              aria-label="Build it in"
              className="w-44"
              value={workspace}
              disabled={busy}
              onChange={({ target }) => onChoose(target.value)}
            >
              {workspaces.map(({ id, label }) => (
                <option key={id} value={id}>
                  {label}
                </option>
              ))}
            </Select>
          )}
          <p
            aria-live="polite"
            className="wrap-anywhere line-clamp-2 flex-1 text-faint max-sm:basis-full text-xs"
          >
            {busy
              ? (start.progress ?? "Starting…")
              : (detour ?? "It is planned, built and reviewed on a new branch.")}
          </p>
          {!busy && (
            <LinkButton variant="ghost" href={urls.start(workspace)}>
              More options
            </LinkButton>
          )}
          <StartButton start={start} busy={busy} disabled={isEmpty || commands.isLoading}>
            Build it
          </StartButton>
        </div>
      </form>
    </Card>
  );
}
