import { Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Field, Input, Select, Textarea } from "@/components/ui/field";
import { Checkbox } from "@/components/ui/toggle";
import { dependantsOf } from "@/lib/plan/graph";
import type { Task } from "@/lib/plan/plan";
import { differs } from "@/lib/run/graph/task-edit";
import { isSettled, userTasks } from "@/lib/run/queries";
import type { Phase, Run, Work } from "@/lib/run/state";
import { useRun } from "./context";
import { useSteering, useUnsent } from "./use-steering";

interface Form extends Pick<Task, "id" | "title" | "content" | "dependencies"> {
  /** One glob a line. */
  files: string;
}

function globsIn(text: string): string[] | null {
  const globs = text.split("\n").flatMap((line) => line.trim() || []);
  return globs.length > 0 ? globs : null;
}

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
  children,
}: {
  form: Form;
  isNew?: boolean;
  /** A field to go beside the files. */
  children?: ReactNode;
  onChange(change: Partial<Form>): void;
}): ReactNode {
  const bound = (key: "id" | "title" | "content" | "files"): object => ({
    value: form[key],
    onChange: (event: { target: { value: string } }) => onChange({ [key]: event.target.value }),
  });
  return (
    <>
      <Field label="What to build" hint="In Markdown. Say how to know that it is done.">
        <Textarea required rows={5} {...bound("content")} />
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
      <div className="flex gap-3 *:flex-1 max-sm:flex-col">
        <Field
          label="Files it owns"
          hint="One glob a line. No other task changes them while it runs."
        >
          <Textarea
            rows={Math.min(4, form.files.split("\n").length)}
            spellCheck={false}
            autoCapitalize="off"
            className="min-h-8 font-mono"
            {...bound("files")}
          />
        </Field>
        {children}
      </div>
      <Needs form={form} onChange={(dependencies) => onChange({ dependencies })} />
    </>
  );
}

function unusedId(run: Run): string {
  let number = run.tasks.length + 1;
  while (run.work.has(String(number))) number += 1;
  return String(number);
}

export function AddTaskButton(): ReactNode {
  const { run, openNode } = useRun();
  const [open, setOpen] = useState(false);
  const [draft, setDraft] = useUnsent<Form>("new-task");
  const form = draft ?? { id: unusedId(run), title: "", content: "", dependencies: [], files: "" };
  const add = useSteering("add-to-run", () => {
    setOpen(false);
    setDraft(null);
    openNode(form.id.trim());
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
        onConfirm={() => add.send({ tasks: [{ ...form, files: globsIn(form.files) }] })}
        onCancel={() => setDraft(null)}
      >
        <TaskFields isNew form={form} onChange={(change) => setDraft({ ...form, ...change })} />
      </ConfirmDialog>
    </>
  );
}

const REDONE = "With a new text, it goes back to its agent, which keeps its edits.";

const EFFECTS: Record<Exclude<Phase, "done">, string> = {
  pending: "Only the run changes, and no file of yours.",
  running: "With a new text, its agent is stopped, and goes on from its edits.",
  ready: REDONE,
  landing: REDONE,
  blocked: "With a new text, its agent goes on from its edits, and needs no answer.",
  failed: "With a new text, it is tried again from its edits.",
  cancelled: "It stays skipped until you retry it.",
};

function Join({
  work,
  value,
  onChange,
}: {
  work: Work;
  value: string;
  onChange(id: string): void;
}): ReactNode {
  const others = userTasks(useRun().run).filter(
    (other) => other.id !== work.id && !isSettled(other),
  );
  if (others.length === 0) return null;
  return (
    <Field
      label="Land together with"
      hint="For two tasks that pass the gate only together. They become one commit."
    >
      <Select value={value} onChange={({ target }) => onChange(target.value)}>
        <option value="">No other task</option>
        {others.map(({ id, task }) => (
          <option key={id} value={id}>
            {id}: {task.title}
          </option>
        ))}
      </Select>
    </Field>
  );
}

export function EditTaskButton({ work }: { work: Work }): ReactNode {
  const [open, setOpen] = useState(false);
  // Only the fields that were touched, so that old text cannot undo a change made elsewhere.
  const [edits, setEdits] = useUnsent<Partial<Form> & { join?: string }>("edit", work.id);
  const edit = useSteering("edit-task", () => {
    setOpen(false);
    setEdits(null);
  });
  if (work.kind !== "task" || (work.phase === "done" && !open)) return null;

  const saved: Form = { ...work.task, files: work.task.files?.join("\n") ?? "" };
  const form = { ...saved, ...edits };
  const changed = <Key extends keyof Form>(key: Key): Form[Key] | undefined =>
    differs(form[key], saved[key]) ? form[key] : undefined;
  const changes = {
    title: changed("title"),
    content: changed("content"),
    dependencies: changed("dependencies"),
    files: form.files === saved.files ? undefined : globsIn(form.files),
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
        onConfirm={() => edit.send({ task: work.id, changes, join: edits?.join || undefined })}
        onCancel={() => setEdits(null)}
      >
        <TaskFields form={form} onChange={(change) => setEdits({ ...edits, ...change })}>
          <Join
            work={work}
            value={edits?.join ?? ""}
            onChange={(join) => setEdits({ ...edits, join })}
          />
        </TaskFields>
      </ConfirmDialog>
    </>
  );
}
