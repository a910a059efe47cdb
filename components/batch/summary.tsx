import clsx from "clsx";
import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import { type BatchStatus, tallyOf } from "@/lib/batch/status";
import { inBrowserWords } from "@/lib/view/browser-words";
import { counted, dollars, shortSha } from "@/lib/words";
import { useBatch } from "./context";
import { ItemsBar } from "./look";

function factsOf({ costUsd, budgetUsd, concurrency, base, project }: BatchStatus): string[] {
  const spent =
    budgetUsd === null ? dollars(costUsd) : `${dollars(costUsd ?? 0)} of ${dollars(budgetUsd)}`;
  return [
    ...(costUsd === null && budgetUsd === null ? [] : [spent]),
    `${counted(concurrency, "agent")} at once`,
    project
      ? counted(project.repositories.length, "repository", "repositories")
      : `from ${shortSha(base)}`,
  ];
}

export function Summary({ className }: { className?: string }): ReactNode {
  const { batch } = useBatch();
  return (
    <section
      aria-label="Where the batch stands"
      className={clsx("flex flex-col gap-2.5", className)}
    >
      <div className="flex flex-wrap items-baseline gap-x-4 gap-y-0.5">
        <p className="flex-1 basis-60 font-medium">{tallyOf(batch.items)}</p>
        <p className="text-faint text-xs tabular-nums">{factsOf(batch).join(" · ")}</p>
      </div>
      <ItemsBar batch={batch} />
      {batch.remark && (
        <p className="wrap-anywhere line-clamp-4 text-muted">
          <Ticked text={inBrowserWords(batch.remark)} />
        </p>
      )}
    </section>
  );
}

export function Remarks(): ReactNode {
  const { notices } = useBatch().batch;
  if (notices.length === 0) return null;
  return (
    <Section title="Remarks">
      <Card>
        <ul className="divide-y text-muted">
          {notices.map((text) => (
            <li key={text} className="wrap-anywhere px-4 py-2.5">
              {text}
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}
