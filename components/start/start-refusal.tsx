import type { ReactNode } from "react";
import { RefusalPanel } from "@/components/ui/notice";
import type { Refusal } from "@/lib/refusal";

/** Why a start was refused. A gate's output can be long, so it scrolls above the button. */
export function StartRefusal({ refusal }: { refusal: Refusal | null | undefined }): ReactNode {
  if (!refusal || refusal.code === "cancelled") return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div tabIndex={0} className="max-h-[35dvh] overflow-y-auto rounded-lg">
      <RefusalPanel refusal={refusal} />
    </div>
  );
}
