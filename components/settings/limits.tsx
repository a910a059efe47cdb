"use client";

import { type FormEvent, type ReactNode, useState } from "react";
import { type OutputOf, useAction, useOperation } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Field, Input } from "@/components/ui/field";
import { SkeletonRows } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Card, Section } from "@/components/ui/page";
import { toast } from "@/components/ui/toast";
import type { Limits } from "@/lib/pool/limits";
import { loadText, usageLimitText } from "@/lib/view/limits";
import { dollars } from "@/lib/words";

const REFRESH_MS = 3_000;

function LimitsForm({ now }: { now: OutputOf<"limits"> }): ReactNode {
  // Only what was touched is sent, so that it cannot undo a change made in a terminal.
  const [typed, setTyped] = useState<Partial<Record<keyof Limits, string>>>({});
  const save = useAction("set-limits", {
    refreshes: ["limits"],
    onSuccess() {
      setTyped({});
      toast("The limits are saved.", { detail: "They hold for the runs under way too." });
    },
  });

  function submit(event: FormEvent): void {
    event.preventDefault();
    const changes = Object.entries(typed).map(([name, text]) => [name, text ? Number(text) : null]);
    save.mutate(Object.fromEntries(changes));
  }

  const field = (name: keyof Limits, label: string, hint: string | null): ReactNode => (
    <Field label={label} hint={hint}>
      <Input
        type="number"
        {...(name === "dailyBudgetUsd" ? { min: 0.01, step: "any" } : { min: 1, max: 1000 })}
        placeholder="No limit"
        value={typed[name] ?? now[name] ?? ""}
        onChange={({ target }) => setTyped({ ...typed, [name]: target.value })}
      />
    </Field>
  );
  const { agents, gates } = now.places;
  return (
    <form onSubmit={submit} className="flex flex-col gap-3 p-4">
      <div className="grid gap-3 sm:grid-cols-3">
        {field("agents", "Agents at once", agents && loadText(agents))}
        {field("gates", "Gates at once", gates && loadText(gates))}
        {field(
          "dailyBudgetUsd",
          "Daily budget, in US dollars",
          `${dollars(now.spentTodayUsd)} spent today`,
        )}
      </div>
      {now.usageLimits.map((limit) => (
        <Notice key={limit.provider} tone="warning" title={usageLimitText(limit)} />
      ))}
      {save.error && <RefusalPanel refusal={save.error.refusal} />}
      <Button
        type="submit"
        className="self-end"
        busy={save.isPending}
        disabled={Object.keys(typed).length === 0}
      >
        Save limits
      </Button>
    </form>
  );
}

export function LimitsSection(): ReactNode {
  const { data, error } = useOperation("limits", {}, { refetchInterval: REFRESH_MS });
  return (
    <Section
      title="Limits"
      description="For all your runs together, in every repository. Runs that have to wait take turns."
    >
      {error && <RefusalPanel refusal={error.refusal} />}
      {data && (
        <Card>
          <LimitsForm now={data} />
        </Card>
      )}
      {!data && !error && <SkeletonRows />}
    </Section>
  );
}
