import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { RefusalPanel } from "@/components/ui/notice";
import { useRun } from "./context";
import { useSteering } from "./use-steering";

export function FollowUpButton({ number }: { number: number }): ReactNode {
  const { openNode } = useRun();
  const take = useSteering("take-follow-up", ({ followUps }) =>
    openNode(followUps[number - 1]?.addedAs ?? null),
  );
  return (
    <>
      <Button size="sm" icon={Plus} busy={take.isPending} onClick={() => take.send({ number })}>
        Make a task of it
      </Button>
      {take.error && <RefusalPanel refusal={take.error.refusal} className="w-full" />}
    </>
  );
}
