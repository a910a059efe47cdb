"use client";

import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { Tabs as Radix } from "radix-ui";
import type { ReactNode } from "react";

export interface Tab<Id extends string = string> {
  id: Id;
  label: string;
  icon?: LucideIcon;
  count?: number;
}

/** On a phone the row is wider than the screen. */
function reveal(tab: HTMLElement | null): void {
  tab?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** A row of tabs over one panel; `children` is the chosen tab's content. It fills its parent. */
export function Tabs<Id extends string>({
  label,
  tabs,
  value,
  onChange,
  aside,
  className,
  children,
}: {
  label: string;
  tabs: readonly Tab<Id>[];
  value: Id;
  onChange(id: Id): void;
  /** Shown at the end of the row. */
  aside?: ReactNode;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Radix.Root
      value={value}
      onValueChange={(id) => onChange(id as Id)}
      className={clsx("flex min-h-0 min-w-0 flex-1 flex-col", className)}
    >
      <div className="flex shrink-0 items-center gap-3 border-b px-2 md:px-3">
        <Radix.List
          aria-label={label}
          className="-mb-px flex min-w-0 flex-1 overflow-x-auto [scrollbar-width:none]"
        >
          {tabs.map(({ id, label, icon: Icon, count }) => (
            <Radix.Trigger
              key={id}
              ref={id === value ? reveal : undefined}
              value={id}
              className="relative flex h-10 shrink-0 items-center gap-1.5 rounded-md px-2 font-medium text-muted -outline-offset-4 after:absolute after:inset-x-2 after:bottom-0 after:h-0.5 hover:text-ink aria-selected:text-ink aria-selected:after:bg-ink"
            >
              {Icon && <Icon aria-hidden className="size-3.5 max-sm:hidden" />}
              {label}
              {Boolean(count) && (
                <span className="rounded-full bg-hover px-1.5 text-2xs text-muted tabular-nums">
                  {count}
                </span>
              )}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {aside}
      </div>
      <Radix.Content value={value} className="flex min-h-0 flex-1 flex-col -outline-offset-2">
        {children}
      </Radix.Content>
    </Radix.Root>
  );
}
