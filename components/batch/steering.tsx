import { Play, SlidersHorizontal, Square } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "@/components/api";
import { Button } from "@/components/ui/button";
import { toastError } from "@/components/ui/toast";
import { rowsOf } from "@/lib/batch/report";
import type { ItemStatus } from "@/lib/batch/status";
import { useBatch } from "./context";

/** It is held by something that a resume looks at again: a stop, a login or the batch's limits. */
function waitsForResume({ state, withdrawn, waitingFor, source }: ItemStatus): boolean {
  if (withdrawn !== null) return false;
  if (state === "waiting") return waitingFor === null || waitingFor === "login";
  return state === "interrupted" || (state === "pending" && source.kind !== "joint");
}

export function Steering(): ReactNode {
  const { workspace, batch, openLimits } = useBatch();
  const stop = useAction("stop-batch", { workspace, onError: toastError });
  const resume = useAction("resume-batch", { workspace, onError: toastError });
  const { id, state, pid } = batch;
  const items = rowsOf(batch);
  const isOn = pid !== null || items.some((item) => item.state === "running");
  const canResume =
    pid === null &&
    (state === "interrupted" || (state !== "running" && items.some(waitsForResume)));
  return (
    <>
      {state !== "done" && (
        <Button icon={SlidersHorizontal} onClick={openLimits}>
          Limits
        </Button>
      )}
      {isOn && (
        <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate({ batch: id })}>
          Stop
        </Button>
      )}
      {canResume && (
        <Button
          variant="primary"
          icon={Play}
          busy={resume.isPending}
          onClick={() => resume.mutate({ batch: id, items: [] })}
        >
          Resume
        </Button>
      )}
    </>
  );
}
