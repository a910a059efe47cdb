import { ArrowUp, FolderOpen, ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { type OutputOf, useOperation } from "@/components/api";
import { PathField } from "@/components/start/plan-fields";
import { IconButton } from "@/components/ui/button";
import { Field, Input, Textarea } from "@/components/ui/field";
import { Card, Section } from "@/components/ui/page";
import { type RadioCard, RadioCards } from "@/components/ui/radio-cards";
import { Checkbox } from "@/components/ui/toggle";
import type { FormPart, PickedRepository, ProjectValue } from "./choices";
import { specFor } from "./plan-picker";

type Workspace = OutputOf<"workspaces">[number];

interface ProjectPart {
  value: ProjectValue;
  onChange(change: Partial<ProjectValue>): void;
}

const SOURCES: RadioCard<ProjectValue["from"]>[] = [
  {
    value: "workspaces",
    label: "Choose workspaces",
    hint: "Each with a plan of its own.",
    icon: ListChecks,
  },
  {
    value: "folder",
    label: "Use a project folder",
    hint: "It holds project.json, the contract and the plans.",
    icon: FolderOpen,
  },
];

function FolderField({
  workspace,
  value,
  onChange,
}: ProjectPart & { workspace: string }): ReactNode {
  const { data, isPending } = useOperation("find-plans", {}, { workspace });
  if (isPending) return null;
  return (
    <PathField
      label="Project folder"
      hint="A folder in this workspace. Each repository that it names must be a workspace too."
      placeholder="projects/gift-cards"
      none="Choose one"
      found={data?.projects ?? []}
      value={value.folder}
      onChange={(folder) => onChange({ folder })}
    />
  );
}

/** Its name becomes a folder beside the others', so it is plain and its own. */
function picking(
  { id, name, path }: Workspace,
  others: readonly PickedRepository[],
): PickedRepository {
  const stem = name.replace(/[^\w-]+/g, "-").replace(/^-|-$/g, "") || "repository";
  let free = stem;
  for (
    let number = 2;
    others.some((other) => other.name.toLowerCase() === free.toLowerCase());
    number++
  )
    free = `${stem}-${number}`;
  return { workspace: id, name: free, path, plan: "", spec: "" };
}

function PlanOfRepository({
  value,
  onChange,
}: {
  value: PickedRepository;
  onChange(value: PickedRepository): void;
}): ReactNode {
  const found = useOperation("find-plans", {}, { workspace: value.workspace });
  if (found.isPending) return null;
  const { plans = [], specs = [] } = found.data ?? {};
  return (
    <div className="grid gap-3 pb-3 pl-6.5 sm:grid-cols-2">
      <PathField
        label={`Plan for ${value.name}`}
        none="None: it stays as it is"
        placeholder="None: it stays as it is"
        found={plans.map(({ path }) => path)}
        value={value.plan}
        onChange={(plan) => onChange({ ...value, plan, spec: specFor({ plans, specs }, plan) })}
      />
      {value.plan !== "" && (
        <PathField
          label={`Spec for ${value.name}`}
          none="Only the contract"
          placeholder="Only the contract"
          found={specs.map(({ path }) => path)}
          value={value.spec}
          onChange={(spec) => onChange({ ...value, spec })}
        />
      )}
    </div>
  );
}

/** Those that are picked come first, in the order in which to merge them. */
function WorkspaceList({ value: { repositories }, onChange }: ProjectPart): ReactNode {
  const all = useOperation("workspaces", {}).data?.filter(({ missing }) => !missing) ?? [];
  const set = (changed: PickedRepository[]): void => onChange({ repositories: changed });
  const rows = [
    ...repositories.map((picked, index) => ({
      id: picked.workspace,
      label: all.find(({ id }) => id === picked.workspace)?.label ?? picked.name,
      picked,
      index,
      toggle: () => set(repositories.toSpliced(index, 1)),
    })),
    ...all
      .filter(({ id }) => !repositories.some(({ workspace }) => workspace === id))
      .map((workspace) => ({
        ...workspace,
        picked: null,
        index: -1,
        toggle: () => set([...repositories, picking(workspace, repositories)]),
      })),
  ];
  return (
    <div className="flex flex-col gap-1.5">
      <h3 className="font-medium text-xs">Workspaces</h3>
      <Card>
        <ul aria-label="Workspaces to build in" className="divide-y">
          {rows.map(({ id, label, picked, index, toggle }) => (
            <li key={id} className="px-3">
              <div className="flex min-h-10 items-center gap-2">
                <div className="min-w-0 flex-1">
                  <Checkbox label={label} checked={picked !== null} onChange={toggle} />
                </div>
                {picked && index > 0 && (
                  <IconButton
                    size="sm"
                    icon={ArrowUp}
                    label={`Merge ${label} earlier`}
                    onClick={() =>
                      set(repositories.toSpliced(index, 1).toSpliced(index - 1, 0, picked))
                    }
                  />
                )}
              </div>
              {picked && (
                <PlanOfRepository
                  value={picked}
                  onChange={(changed) => set(repositories.with(index, changed))}
                />
              )}
            </li>
          ))}
        </ul>
      </Card>
      <p className="text-faint text-xs">
        {all.length < 2
          ? "Add the other repositories as workspaces first."
          : "They are merged in this order, so put an API before its client."}
      </p>
    </div>
  );
}

function InlineProject({ value, onChange }: ProjectPart): ReactNode {
  return (
    <>
      <WorkspaceList value={value} onChange={onChange} />
      <Field label="Name of the feature">
        <Input
          value={value.name}
          placeholder="Gift cards"
          onChange={(event) => onChange({ name: event.target.value })}
        />
      </Field>
      <Field
        label="Contract"
        hint="What the repositories must agree on, in Markdown. Every agent reads it."
      >
        <Textarea
          rows={6}
          placeholder="GET /cards/:code answers with { code, balanceCents }, or with 404."
          value={value.contract}
          onChange={(event) => onChange({ contract: event.target.value })}
        />
      </Field>
    </>
  );
}

export function ProjectFields({ workspace, choices: { project }, choose }: FormPart): ReactNode {
  const part: ProjectPart = {
    value: project,
    onChange: (change) => choose({ project: { ...project, ...change } }),
  };
  return (
    <Section
      title="What to build"
      description="Each repository gets a run with its own settings. None is changed until all have passed together."
    >
      <RadioCards
        label="Where the project comes from"
        cards={SOURCES}
        value={project.from}
        onChange={(from) => part.onChange({ from })}
      />
      {project.from === "folder" ? (
        <FolderField workspace={workspace} {...part} />
      ) : (
        <InlineProject {...part} />
      )}
    </Section>
  );
}
