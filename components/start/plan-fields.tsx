import { type ReactNode, useState } from "react";
import type { OutputOf } from "@/components/api";
import { Field, Input, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Checkbox } from "@/components/ui/toggle";
import { FORMAT_NAMES, PLAN_FORMATS, type PlanSelection } from "@/lib/plan/plan";
import { otherRunText, type PlanCheck } from "@/lib/plan/report";

export interface PlanValue {
  plan: string;
  /** Empty for none. */
  spec: string;
  selection: PlanSelection;
}

/** No path in a workspace is absolute, so this cannot be one of them. */
const ANOTHER = "/";

/** A choice among the files that were found, or any other path. */
export function PathField({
  label,
  hint,
  placeholder,
  none,
  found,
  value,
  onChange,
}: {
  label: string;
  hint?: string;
  placeholder: string;
  /** What choosing no file is called, where that is allowed. */
  none?: string;
  found: readonly string[];
  value: string;
  onChange(path: string): void;
}): ReactNode {
  const [typing, setTyping] = useState(false);
  if (typing || found.length === 0) {
    return (
      <Field label={label} hint={hint}>
        <Input
          value={value}
          placeholder={placeholder}
          autoFocus={typing}
          spellCheck={false}
          autoCapitalize="off"
          onChange={(event) => onChange(event.target.value)}
        />
      </Field>
    );
  }
  return (
    <Field label={label} hint={hint}>
      <Select
        value={value}
        onChange={({ target }) =>
          target.value === ANOTHER ? setTyping(true) : onChange(target.value)
        }
      >
        {[...new Set([...found, value])].filter(Boolean).map((path) => (
          <option key={path}>{path}</option>
        ))}
        {none && <option value="">{none}</option>}
        <option value={ANOTHER}>Another path…</option>
      </Select>
    </Field>
  );
}

const CHOICES = [
  { key: "tag", from: "tags", label: "Tag", unset: "The current tag" },
  { key: "epic", from: "epics", label: "Epic", unset: "Any epic" },
  { key: "label", from: "labels", label: "Label", unset: "Any label" },
] as const;

/** What few plans need: `--only` and `--format`. */
function MoreChoices({
  selection,
  onSelect,
}: {
  selection: PlanSelection;
  onSelect(change: PlanSelection): void;
}): ReactNode {
  const [ids, setIds] = useState(selection.only?.join(", ") ?? "");
  const [startsOpen] = useState(Boolean(selection.only ?? selection.format));
  function chooseOnly(text: string): void {
    setIds(text);
    const only = text.split(",").flatMap((id) => id.trim() || []);
    onSelect({ only: only.length > 0 ? only : undefined });
  }
  return (
    <details open={startsOpen}>
      <summary className="w-fit cursor-pointer rounded text-muted text-xs hover:text-ink">
        More choices
      </summary>
      <div className="mt-3 flex flex-col gap-3.5">
        <Field label="Run only" hint="Ids, with commas between. What they need runs too.">
          <Input
            value={ids}
            placeholder="Every task"
            spellCheck={false}
            autoCapitalize="off"
            onChange={(event) => chooseOnly(event.target.value)}
          />
        </Field>
        <Field label="Format">
          <Select
            value={selection.format ?? ""}
            onChange={({ target }) =>
              onSelect({ format: PLAN_FORMATS.find((format) => format === target.value) })
            }
          >
            <option value="">Tell from the file</option>
            {PLAN_FORMATS.map((format) => (
              <option key={format} value={format}>
                {FORMAT_NAMES[format]}
              </option>
            ))}
          </Select>
        </Field>
      </div>
    </details>
  );
}

export function PlanFields({
  found,
  check,
  value,
  onChange,
}: {
  found: OutputOf<"find-plans">;
  check: PlanCheck | undefined;
  value: PlanValue;
  onChange(change: Partial<PlanValue>): void;
}): ReactNode {
  const { selection } = value;
  const select = (change: PlanSelection): void =>
    onChange({ selection: { ...selection, ...change } });
  const isImported = check !== undefined && check.format !== "weft";
  return (
    <>
      <PathField
        label="Tasks"
        placeholder="tasks"
        hint={isImported ? `Read in the ${FORMAT_NAMES[check.format]} format.` : undefined}
        found={found.plans.map(({ path }) => path)}
        value={value.plan}
        onChange={(plan) => onChange({ plan, selection: {} })}
      />
      {CHOICES.map(({ key, from, label, unset }) => {
        const options = check?.choices[from] ?? [];
        return (
          options.length > (key === "tag" ? 1 : 0) && (
            <Field key={key} label={label}>
              <Select
                value={selection[key] ?? ""}
                onChange={({ target }) => select({ [key]: target.value || undefined })}
              >
                <option value="">{unset}</option>
                {options.map((option) => (
                  <option key={option}>{option}</option>
                ))}
              </Select>
            </Field>
          )
        );
      })}
      {check?.format === "spec-kit" && (
        <Checkbox
          label="Run user stories side by side"
          checked={selection.parallelStories ?? false}
          onChange={(on) => select({ parallelStories: on || undefined })}
        />
      )}
      {/* While the form is busy starting, the other run would be its own. */}
      <div className="contents in-disabled:hidden">
        {check?.otherRun && <Notice tone="warning" title={otherRunText(check.otherRun)} />}
        {(selection.again || check?.otherRun || (check?.appliedBy.length ?? 0) > 0) && (
          <Checkbox
            label="Build these tasks again, in a new run"
            checked={selection.again ?? false}
            onChange={(on) => select({ again: on || undefined })}
          />
        )}
      </div>
      <PathField
        label="Spec"
        placeholder="PRD.md"
        none="No spec"
        hint={
          value.spec === "" ? "Without one, the agents have only the tasks to go by." : undefined
        }
        found={found.specs.map(({ path }) => path)}
        value={value.spec}
        onChange={(spec) => onChange({ spec })}
      />
      <MoreChoices key={value.plan} selection={selection} onSelect={select} />
    </>
  );
}
