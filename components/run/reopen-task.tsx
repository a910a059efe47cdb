import { Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Field, Textarea } from "@/components/ui/field";
import type { Work } from "@/lib/run/state";
import { useRun } from "./context";
import { useSteering, useUnsent } from "./use-steering";

export function ReopenButton({ work }: { work: Work }): ReactNode {
  const { openNode } = useRun();
  const [open, setOpen] = useState(false);
  const [note, setNote] = useUnsent<string>("reopen", work.id);
  const reopen = useSteering("reopen-task", ({ tasks }) => {
    setOpen(false);
    setNote(null);
    if (work.commit) openNode(tasks.at(-1)?.id ?? work.id);
  });
  if (work.kind !== "task" || work.phase !== "done") return null;
  return (
    <>
      <Button size="sm" icon={Undo2} onClick={() => setOpen(true)}>
        Reopen
      </Button>
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        title={`Reopen: ${work.task.title}`}
        description={
          work.commit
            ? "What landed stays. A follow-up task changes it, and the tasks that still wait for this one wait for that too."
            : "An agent works on it again."
        }
        confirmLabel="Reopen task"
        busy={reopen.isPending}
        refusal={reopen.error?.refusal}
        onConfirm={() => reopen.send({ task: work.id, note: note ?? undefined })}
        onCancel={() => setNote(null)}
      >
        <Field label="What is still wanted">
          <Textarea value={note ?? ""} onChange={(event) => setNote(event.target.value)} />
        </Field>
      </ConfirmDialog>
    </>
  );
}
