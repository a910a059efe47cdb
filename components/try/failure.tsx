import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import { Output } from "./output";

/** A command that failed: the first line of `text` says how, and the rest is what it printed. */
export function Failure({ text, className }: { text: string; className?: string }): ReactNode {
  const [cause = "", ...output] = text.split("\n");
  return (
    <Notice tone="danger" title={<Ticked text={cause} />} className={className}>
      <Output text={output.join("\n").trim()} className="mt-1.5 max-h-40" />
    </Notice>
  );
}
