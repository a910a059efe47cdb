import type { ReactNode } from "react";
import type { InputOf } from "@/components/api";
import { Field, Input } from "@/components/ui/field";

/** As typed. An empty one sets no limit. */
export type LimitsValue = Record<"concurrency" | "budget" | "itemBudget" | "maxOpen", string>;

type LimitsInput = Pick<InputOf<"resume-batch">, "itemBudgetUsd" | "maxOpen"> & {
  settings: { concurrency: number; budgetUsd: number | null };
};

export function limitsInput({
  concurrency,
  budget,
  itemBudget,
  maxOpen,
}: LimitsValue): LimitsInput {
  const amount = (text: string): number | null => (text.trim() === "" ? null : Number(text));
  return {
    settings: { concurrency: Number(concurrency), budgetUsd: amount(budget) },
    itemBudgetUsd: amount(itemBudget),
    maxOpen: amount(maxOpen),
  };
}

export function LimitFields({
  value,
  opensPullRequests,
  onChange,
}: {
  value: LimitsValue;
  opensPullRequests: boolean;
  onChange(value: LimitsValue): void;
}): ReactNode {
  const bound = (name: keyof LimitsValue) => ({
    type: "number",
    value: value[name],
    onChange: (event: { target: { value: string } }) =>
      onChange({ ...value, [name]: event.target.value }),
  });
  return (
    <div className="grid grid-cols-2 items-end gap-3">
      <Field label="Budget in all, in US dollars">
        <Input min={0.01} step="any" placeholder="No limit" {...bound("budget")} />
      </Field>
      <Field label="Budget for each item">
        <Input min={0.01} step="any" placeholder="No limit" {...bound("itemBudget")} />
      </Field>
      <Field label="Agents at once">
        <Input required min={1} max={1000} {...bound("concurrency")} />
      </Field>
      {opensPullRequests && (
        <Field label="Pull requests open at once">
          <Input min={1} placeholder="No limit" {...bound("maxOpen")} />
        </Field>
      )}
    </div>
  );
}
