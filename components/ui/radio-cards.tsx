"use client";

import type { LucideIcon } from "lucide-react";
import { RadioGroup } from "radix-ui";
import { type ReactNode, useId } from "react";

export interface RadioCard<Value extends string> {
  value: Value;
  label: string;
  hint: string;
  icon: LucideIcon;
}

/** A choice among a few, each of which needs a sentence. */
export function RadioCards<Value extends string>({
  label,
  cards,
  value,
  onChange,
}: {
  label: string;
  cards: readonly RadioCard<Value>[];
  value: Value;
  onChange(value: Value): void;
}): ReactNode {
  const id = useId();
  return (
    <RadioGroup.Root
      aria-label={label}
      value={value}
      onValueChange={(chosen) => onChange(chosen as Value)}
      className="relative grid gap-2 sm:auto-cols-fr sm:grid-flow-col"
    >
      {cards.map(({ value: own, label, hint, icon: Icon }) => (
        <RadioGroup.Item
          key={own}
          value={own}
          aria-label={label}
          aria-describedby={`${id}-${own}`}
          className="group flex flex-col gap-1 rounded-lg border border-line-strong bg-surface px-3 py-2.5 text-left shadow-card hover:border-faint disabled:opacity-50 aria-checked:border-accent aria-checked:bg-accent-soft"
        >
          <span className="flex items-center gap-2 font-medium">
            <Icon
              aria-hidden
              className="size-4 shrink-0 text-faint group-aria-checked:text-accent"
            />
            {label}
          </span>
          <span id={`${id}-${own}`} className="text-muted text-xs">
            {hint}
          </span>
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  );
}
