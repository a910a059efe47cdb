import { type ReactNode, useState } from "react";
import { useOperation } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/field";
import { Awaiting } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import { Checkbox } from "@/components/ui/toggle";

/** Origin's open issues, any of which can be ticked. */
export function IssuePicker({
  workspace,
  picked,
  onChange,
}: {
  workspace: string;
  picked: readonly number[];
  onChange(picked: number[]): void;
}): ReactNode {
  const [text, setText] = useState("");
  const { data, error, isPending } = useOperation("forge-issues", {}, { workspace });
  if (error) return <RefusalPanel refusal={error.refusal} />;
  if (isPending) return <Awaiting who="the forge" />;

  const search = text.trim().toLowerCase();
  const typed = Number(/^#?(\d+)$/.exec(search)?.[1]);
  const unlisted = [...new Set([...picked, ...(typed ? [typed] : [])])]
    .filter((number) => !data.some((issue) => issue.number === number))
    .map((number) => ({ number, title: "The issue with this number", author: "" }));
  const shown = [...unlisted, ...data].filter(
    ({ number, title }) => number === typed || title.toLowerCase().includes(search),
  );
  const others = picked.filter((number) => !shown.some((issue) => issue.number === number));
  const hasAll = shown.length > 0 && others.length + shown.length === picked.length;
  return (
    <Card className="overflow-hidden">
      <div className="flex gap-2 border-b p-2">
        <Input
          type="search"
          aria-label="Find an issue"
          placeholder="Title or number"
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
        <Button
          disabled={shown.length === 0}
          onClick={() =>
            onChange(hasAll ? others : [...others, ...shown.map(({ number }) => number)])
          }
        >
          {hasAll ? "Pick none" : "Pick all"}
        </Button>
      </div>
      <ul aria-label="Open issues" className="max-h-72 divide-y overflow-y-auto">
        {shown.map(({ number, title, author }) => (
          <li key={number} className="px-3 py-2">
            <Checkbox
              checked={picked.includes(number)}
              onChange={(on) =>
                onChange(on ? [...picked, number] : picked.filter((each) => each !== number))
              }
              label={
                <span className="flex items-baseline gap-2 font-normal">
                  <span className="text-muted tabular-nums">#{number}</span>{" "}
                  <span className="min-w-0 flex-1 truncate">{title}</span>{" "}
                  <span className="text-faint text-xs">{author}</span>
                </span>
              }
            />
          </li>
        ))}
        {shown.length === 0 && (
          <li className="px-3 py-6 text-center text-muted">
            {search ? "No recent issue matches. Type its number." : "There are no open issues."}
          </li>
        )}
      </ul>
    </Card>
  );
}
