import type { ReactNode } from "react";
import { useOperation } from "@/components/api";
import { Awaiting } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { PickList, type PickRow } from "./pick-list";

/** Origin's open issues, and any other by its number. */
export function IssuePicker({
  workspace,
  picked,
  onChange,
}: {
  workspace: string;
  picked: readonly number[];
  onChange(picked: number[]): void;
}): ReactNode {
  const { data, error, isPending } = useOperation("forge-issues", {}, { workspace });
  if (error) return <RefusalPanel refusal={error.refusal} />;
  if (isPending) return <Awaiting who="the forge" />;

  const rowsFor = (search: string): PickRow<number>[] => {
    const typed = Number(/^#?(\d+)$/.exec(search)?.[1]);
    const unlisted = [...new Set([...picked, ...(typed ? [typed] : [])])]
      .filter((number) => !data.some((issue) => issue.number === number))
      .map((number) => ({ number, title: "The issue with this number", author: "" }));
    return [...unlisted, ...data]
      .filter(
        ({ number, title }) =>
          number === typed || title.toLowerCase().includes(search.toLowerCase()),
      )
      .map(({ number, title, author }) => ({
        key: number,
        label: (
          <span className="flex items-baseline gap-2 font-normal">
            <span className="text-muted tabular-nums">#{number}</span>{" "}
            <span className="min-w-0 flex-1 truncate">{title}</span>{" "}
            <span className="text-faint text-xs">{author}</span>
          </span>
        ),
      }));
  };
  return (
    <PickList
      label="Open issues"
      searchLabel="Find an issue"
      placeholder="Title or number"
      whenEmpty={(search) =>
        search ? "No recent issue matches. Type its number." : "There are no open issues."
      }
      {...{ rowsFor, picked, onChange }}
    />
  );
}
