import { Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "@/components/api";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Field, Input, Textarea } from "@/components/ui/field";
import { Checkbox } from "@/components/ui/toggle";
import { dependantsOf } from "@/lib/plan/graph";
import type { Task } from "@/lib/plan/plan";
import { differs } from "@/lib/run/graph/task-edit";
import { userTasks } from "@/lib/run/queries";
import type { Phase, Run, Work } from "@/lib/run/state";
import { useRun } from "./context";

type Form = Pick<Task, "id" | "title" | "content" | "dependencies">;

const MOST_CHOICES = 50;

function Needs({ form, onChange }: { form: Form; onChange(ids: string[]): void }): ReactNode {
  const { run } = useRun();
  const [filter, setFilter] = useState("");
  const chosen = form.dependencies;
  const circular = new Set([form.id, ...dependantsOf(run.tasks, form.id)]);
  const possible = userTasks(run).filter(
    ({ id, phase }) => chosen.includes(id) || (!circular.has(id) && phase !== "cancelled"),
  );
  const matches = ({ id, task }: Work): boolean =>
    `${id} ${task.title}`.toLowerCase().includes(filter.toLowerCase());
  if (possible.length === 0) return null;
  return (
    <fieldset className="flex min-w-0 flex-col gap-2">
      <legend className="mb-1.5 font-medium text-xs">Starts after</legend>
      {possible.length > 8 && (
        <Input
          aria-label="Find a task"
          placeholder="Find a task"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <div className="flex max-h-40 flex-col gap-2 overflow-y-auto rounded-md border bg-sunken px-2.5 py-2 empty:hidden">
        {possible
          .filter(matches)
          .filter(({ id }, index) => index < MOST_CHOICES || chosen.includes(id))
          .map(({ id, task }) => (
            <Checkbox
              key={id}
              label={
                <span className="wrap-anywhere font-normal">
                  <span className="mr-2 font-mono text-faint text-xs">{id}</span> {task.title}
                </span>
              }
              checked={chosen.includes(id)}
              onChange={(on) => onChange(on ? [...chosen, id] : chosen.filter((o) => o !== id))}
            />
          ))}
      </div>
    </fieldset>
  );
}

function TaskFields({
  form,
  isNew = false,
  onChange,
}: {
  form: Form;
  isNew?: boolean;
  onChange(form: Form): void;
}): ReactNode {
  const bound = (key: "id" | "title" | "content"): object => ({
    value: form[key],
    onChange: (event: { target: { value: string } }) =>
      onChange({ ...form, [key]: event.target.value }),
  });
  return (
    <>
      <Field label="What to build" hint="In Markdown. Say how to know that it is done.">
        <Textarea required rows={8} {...bound("content")} />
      </Field>
      <div className="flex gap-3">
        {isNew && (
          <Field label="Id" className="w-28 shrink-0">
            <Input required spellCheck={false} autoCapitalize="off" {...bound("id")} />
          </Field>
        )}
        <Field label="Title" className="flex-1">
          <Input placeholder="The first line of the text" {...bound("title")} />
        </Field>
      </div>
      <Needs form={form} onChange={(dependencies) => onChange({ ...form, dependencies })} />
    </>
  );
}

function unusedId(run: Run): string {
  let number = run.tasks.length + 1;
  while (run.work.has(String(number))) number += 1;
  return String(number);
}

export function AddTaskButton(): ReactNode {
  const { workspace, run, openNode } = useRun();
  const [open, setOpen] = useState(false);
  // Kept while the dialog is closed, so that a slip of the finger loses no text.
  const [draft, setDraft] = useState<Form | null>(null);
  const form = draft ?? { id: unusedId(run), title: "", content: "", dependencies: [] };
  const add = useAction("add-to-run", {
    workspace,
    onSuccess() {
      setOpen(false);
      setDraft(null);
      openNode(form.id.trim());
    },
  });
  return (
    <>
      <Button icon={Plus} onClick={() => setOpen(true)}>
        <span className="max-sm:sr-only">Add task</span>
      </Button>
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        size="md"
        title="Add a task"
        description="An agent starts on it as soon as it can. Your plan's files are not changed."
        confirmLabel="Add to the run"
        busy={add.isPending}
        refusal={add.error?.refusal}
        onConfirm={() => add.mutate({ run: run.id, tasks: [form] })}
      >
        <TaskFields isNew form={form} onChange={setDraft} />
      </ConfirmDialog>
    </>
  );
}

const REDONE = "With a new text, it goes back to its agent, which keeps its edits.";

const EFFECTS: Record<Exclude<Phase, "done">, string> = {
  pending: "Your plan's files are not changed.",
  running: "With a new text, its agent is stopped, and goes on from its edits.",
  ready: REDONE,
  landing: REDONE,
  blocked: "With a new text, its agent goes on from its edits, and needs no answer.",
  failed: "With a new text, it is tried again from its edits.",
  cancelled: "It stays skipped until you retry it.",
};

export function EditTaskButton({ work }: { work: Work }): ReactNode {
  const { workspace, run } = useRun();
  const [open, setOpen] = useState(false);
  const [draft, setDraft] = useState<Form | null>(null);
  const edit = useAction("edit-task", {
    workspace,
    onSuccess() {
      setOpen(false);
      setDraft(null);
    },
  });
  if (work.kind !== "task" || (work.phase === "done" && !open)) return null;

  const form = draft ?? work.task;
  const changed = <Key extends keyof Form>(key: Key): Form[Key] | undefined =>
    differs(form[key], work.task[key]) ? form[key] : undefined;
  const changes = {
    title: changed("title"),
    content: changed("content"),
    dependencies: changed("dependencies"),
  };
  return (
    <>
      <Button size="sm" icon={Pencil} onClick={() => setOpen(true)}>
        Edit
      </Button>
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        size="md"
        title={`Edit task ${work.id}`}
        description={work.phase === "done" ? "It was finished meanwhile." : EFFECTS[work.phase]}
        confirmLabel="Save task"
        busy={edit.isPending}
        refusal={edit.error?.refusal}
        onConfirm={() => edit.mutate({ run: run.id, task: work.id, changes })}
      >
        <TaskFields form={form} onChange={setDraft} />
      </ConfirmDialog>
    </>
  );
}
