import { FolderDown, Pencil, RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "@/components/api";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Field, Input, Textarea } from "@/components/ui/field";
import { submitOnCommandEnter } from "@/components/ui/keys";
import { toast } from "@/components/ui/toast";
import { slugOf } from "@/lib/view/feature-branch";
import { useRun } from "../context";
import { useUnsent } from "../use-steering";

export function ReplanButton(): ReactNode {
  const { workspace, run } = useRun();
  const [open, setOpen] = useState(false);
  const [text, setText] = useUnsent<string>("replan");
  const replan = useAction("resume-run", { workspace, onSuccess: () => setText(null) });
  return (
    <>
      <Button size="sm" icon={RotateCcw} onClick={() => setOpen(true)}>
        Ask for another
      </Button>
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        size="md"
        title="Ask for another plan"
        description="The planner gets this plan, with your edits and your words."
        confirmLabel="Send it back"
        busy={replan.isPending}
        refusal={replan.error?.refusal}
        onConfirm={() => replan.mutate({ run: run.id, replan: text ?? "" })}
      >
        <Field label="What should change">
          <Textarea
            required
            value={text ?? ""}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={submitOnCommandEnter}
          />
        </Field>
      </ConfirmDialog>
    </>
  );
}

export function EditSpecButton(): ReactNode {
  const { workspace, run } = useRun();
  const [open, setOpen] = useState(false);
  // What was typed over an earlier plan's spec must not replace this one's.
  const [typed, setTyped] = useUnsent<{ text: string }>(
    "spec",
    String(run.planning?.objections.length),
  );
  const text = typed?.text ?? run.inputs.spec?.text ?? "";
  const edit = useAction("edit-spec", {
    workspace,
    onSuccess() {
      setOpen(false);
      setTyped(null);
    },
  });
  return (
    <>
      <Button size="sm" icon={Pencil} onClick={() => setOpen(true)}>
        Edit the spec
      </Button>
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        size="lg"
        title="Edit the spec"
        description="Every agent gets it, and the reviewer judges the result by it. The tasks stay as they are."
        confirmLabel="Save spec"
        busy={edit.isPending}
        refusal={edit.error?.refusal}
        onConfirm={() => edit.mutate({ run: run.id, text })}
        onCancel={() => setTyped(null)}
      >
        <Field label="Spec, in Markdown">
          <Textarea
            required
            rows={18}
            className="font-mono text-xs"
            value={text}
            onChange={({ target }) => setTyped({ text: target.value })}
            onKeyDown={submitOnCommandEnter}
          />
        </Field>
      </ConfirmDialog>
    </>
  );
}

export function SavePlanButton(): ReactNode {
  const { workspace, run, card } = useRun();
  const [dir, setDir] = useState<string | null>(null);
  const save = useAction("save-plan", {
    workspace,
    onSuccess(_saved, given) {
      setDir(null);
      toast(`Saved in \`${given.dir}\`.`);
    },
  });
  return (
    <>
      <Button
        size="sm"
        icon={FolderDown}
        onClick={() => setDir(`specs/${slugOf(card.title) || run.id}`)}
      >
        Save as files
      </Button>
      <ConfirmDialog
        open={dir !== null}
        onOpenChange={() => setDir(null)}
        title="Save the plan as files"
        description="The folder gets spec.md and tasks/. What you edit there is taken up when you approve the plan or resume the run."
        confirmLabel="Save"
        busy={save.isPending}
        refusal={save.error?.refusal}
        onConfirm={() => save.mutate({ run: run.id, dir: dir ?? "" })}
      >
        <Field label="Folder in the workspace">
          <Input
            required
            spellCheck={false}
            value={dir ?? ""}
            onChange={({ target }) => setDir(target.value)}
          />
        </Field>
      </ConfirmDialog>
    </>
  );
}
