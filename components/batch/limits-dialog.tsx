import { type ReactNode, useState } from "react";
import { useAction } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { RefusalPanel } from "@/components/ui/notice";
import { useBatch } from "./context";
import { LimitFields, type LimitsValue, limitsInput } from "./limit-fields";

export function LimitsDialog({ onClose }: { onClose(): void }): ReactNode {
  const { workspace, batch } = useBatch();
  const [value, setValue] = useState<LimitsValue>({
    concurrency: String(batch.concurrency),
    budget: String(batch.budgetUsd ?? ""),
    itemBudget: String(batch.itemBudgetUsd ?? ""),
    maxOpen: String(batch.maxOpen ?? ""),
  });
  const resume = useAction("resume-batch", { workspace, onSuccess: onClose });
  function save(): void {
    const { itemBudgetUsd, ...limits } = limitsInput(value);
    // Unchanged, an empty field must not lift the budget that weft.json gives each run.
    const ofItems = itemBudgetUsd === batch.itemBudgetUsd ? {} : { itemBudgetUsd };
    resume.mutate({ batch: batch.id, items: [], ...limits, ...ofItems });
  }
  return (
    <Dialog
      open
      onOpenChange={onClose}
      title="The batch's limits"
      description="What it has spent so far goes on counting. Failed items are not tried again."
      onSubmit={save}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={resume.isPending}>
            Save and go on
          </Button>
        </>
      }
    >
      <LimitFields
        value={value}
        opensPullRequests={batch.delivery.pullRequests}
        onChange={setValue}
      />
      {resume.error && <RefusalPanel refusal={resume.error.refusal} />}
    </Dialog>
  );
}
