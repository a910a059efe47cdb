import { ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import { STATE_LOOK } from "@/components/graph/node-look";
import { Badge } from "@/components/ui/badge";
import { InlineMarkdown } from "@/components/ui/markdown";
import { Ticked } from "@/components/ui/ticked";
import type { NeedKind } from "@/lib/run/obstacles";
import { inBrowserWords } from "@/lib/view/browser-words";
import type { NodeState } from "@/lib/view/graph";
import type { RunCard } from "@/lib/view/run-card";

/** A run looks like a node in the same state. */
export function lookOfRun({ state, stopped, applied, dropped, caveats }: RunCard): {
  state: NodeState;
  label: string;
} {
  switch (state) {
    case "running":
      return { state, label: stopped ? "Stopping" : "Running" };
    case "waiting":
      return { state, label: "Waiting" };
    case "interrupted":
      return { state: "stopped", label: stopped ? "Stopped" : "Interrupted" };
    case "failed":
      return dropped ? { state: "stopped", label: "Dropped" } : { state, label: "Failed" };
    case "done":
      return { state: caveats.length > 0 ? "partial" : state, label: applied ? "Applied" : "Done" };
  }
}

export function RunBadge({ card }: { card: RunCard }): ReactNode {
  const { state, label } = lookOfRun(card);
  // On a phone the icon and the message beside it say the same, and the title needs the room.
  return (
    <Badge tone={STATE_LOOK[state].tone} className="max-sm:sr-only">
      {label}
    </Badge>
  );
}

export function lookOfNeed(kind: NeedKind): NodeState {
  if (kind === "failure") return "failed";
  return kind === "interrupted" ? "stopped" : "waiting";
}

/** What a run does, or waits for. A question is an agent's, and so in Markdown. */
export function RunMessage({
  message,
  kind,
}: {
  message: string;
  kind: NeedKind | null;
}): ReactNode {
  if (kind !== "answer") return <Ticked text={inBrowserWords(message)} />;
  const [, asker = "", question = message] = /^(.*? asks: )([\s\S]*)/.exec(message) ?? [];
  return (
    <>
      {asker}
      <InlineMarkdown text={question} />
    </>
  );
}

export function UngatedBadge(): ReactNode {
  return (
    <Badge icon={ShieldOff} title="No gate is configured, so nothing checks what lands.">
      Ungated
    </Badge>
  );
}
