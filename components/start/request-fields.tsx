import { CircleDot, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Field, Select, Textarea } from "@/components/ui/field";
import { submitOnCommandEnter } from "@/components/ui/keys";
import { IssuePicker } from "@/components/workspace/issue-dialog";
import { EXAMPLE_REQUEST, isAsking, type RequestValue } from "./request";

interface Props {
  workspace: string;
  value: RequestValue;
  onChange(value: RequestValue): void;
}

const PLANNING = {
  shown: "Show me a larger plan first",
  unseen: "Build the plan unseen",
  none: "No planner: this is one task",
} as const;

function IssueChoice({ workspace, value, onChange }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const origin = useOperation("forge-origin", {}, { workspace }).data;
  if (value.issue !== undefined) {
    return (
      <p className="flex items-center gap-2 rounded-md border bg-sunken py-1 pr-1 pl-2.5">
        <CircleDot aria-hidden className="size-3.5 text-success" />
        <span className="flex-1 font-medium">Issue #{value.issue}</span>
        <Button
          size="sm"
          variant="ghost"
          icon={X}
          onClick={() => onChange({ ...value, issue: undefined })}
        >
          Remove
        </Button>
      </p>
    );
  }
  if (!origin?.ok) return null;
  return (
    <>
      <Button size="sm" icon={CircleDot} className="self-start" onClick={() => setOpen(true)}>
        Use an issue
      </Button>
      <Dialog
        open={open}
        onOpenChange={setOpen}
        size="md"
        title="Build an issue"
        description="Its text and its maintainers' comments are the request, and the pull request closes it."
      >
        <IssuePicker
          workspace={workspace}
          onChoose={(issue) => {
            onChange({ ...value, issue });
            setOpen(false);
          }}
        />
      </Dialog>
    </>
  );
}

export function RequestFields(props: Props): ReactNode {
  const { value, onChange } = props;
  const hasIssue = value.issue !== undefined;
  return (
    <>
      <Field label={hasIssue ? "Anything to add to the issue" : "Describe the change"}>
        <Textarea
          rows={isAsking(value) ? 6 : 3}
          value={value.text}
          placeholder={hasIssue ? undefined : EXAMPLE_REQUEST}
          onChange={({ target }) => onChange({ ...value, text: target.value, again: undefined })}
          onKeyDown={submitOnCommandEnter}
        />
      </Field>
      <IssueChoice {...props} />
      {isAsking(value) && (
        <Field label="Planning">
          <Select
            value={value.planning ?? "shown"}
            onChange={({ target }) =>
              onChange({ ...value, planning: target.value as RequestValue["planning"] })
            }
          >
            {Object.entries(PLANNING).map(([choice, label]) => (
              <option key={choice} value={choice}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
      )}
    </>
  );
}
