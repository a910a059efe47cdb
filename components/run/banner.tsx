import clsx from "clsx";
import { WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { STATE_LOOK, StateIcon } from "@/components/graph/node-look";
import { Button } from "@/components/ui/button";
import { Ticked } from "@/components/ui/ticked";
import { TONE_SOFT } from "@/components/ui/tone";
import type { Refusal } from "@/lib/refusal";
import { kindOf } from "@/lib/run/needs";
import type { NodeState } from "@/lib/view/graph";
import { useRun } from "./context";
import { type Actionable, NeedAction } from "./need-action";
import { ResumeButton } from "./resume";
import { lookOfNeed, lookOfRun, RunMessage } from "./run-state";

const STRIP =
  "flex min-h-12 shrink-0 flex-wrap items-center gap-x-4 gap-y-2 border-b px-4 py-2 md:px-5";

/** More would push the run itself off the screen. */
const MOST_OTHERS = 2;

/** Always says what the run is doing or waiting for, each beside the button that moves it. */
export function Banner({ trouble, tab }: { trouble: Refusal | null; tab: string }): ReactNode {
  const { card, readOnly, openTab } = useRun();
  if (trouble) {
    return (
      <div role="alert" className={clsx(STRIP, TONE_SOFT.warning)}>
        <WifiOff aria-hidden className="size-4 shrink-0 text-warning" />
        <p className="-ml-1.5 flex-1">
          <span className="font-medium">Not live. {trouble.message}</span>{" "}
          <span className="text-muted">
            <Ticked text={trouble.hint} />
          </span>
        </p>
      </div>
    );
  }
  const standing = { ...card, kind: kindOf(card), task: card.work };
  const lead = card.needs.find(({ kind, task }) => kind === standing.kind && task === card.work);
  // The report lists them all.
  const others = tab === "report" ? [] : card.needs.filter((need) => need !== lead);
  const hidden = others.length - MOST_OTHERS;
  return (
    <section aria-label="Where the run stands" className="shrink-0">
      <Row look={lookOfRun(card).state} about={lead && others.length > 0 ? lead : standing}>
        {card.state === "failed" && !readOnly && <ResumeButton />}
        {card.state === "done" && tab !== "report" && (
          <Button size="sm" onClick={() => openTab("report")}>
            Read the report
          </Button>
        )}
      </Row>
      {others.slice(0, MOST_OTHERS).map((need, index) => (
        <Row key={need.key} look={lookOfNeed(need.kind)} about={need}>
          {hidden > 0 && index === MOST_OTHERS - 1 && (
            <Button size="sm" variant="ghost" onClick={() => openTab("report")}>
              And {hidden} more
            </Button>
          )}
        </Row>
      ))}
    </section>
  );
}

function Row({
  look,
  about: { kind, task, move, next, message },
  children,
}: {
  look: NodeState;
  about: Actionable & { message: string };
  children: ReactNode;
}): ReactNode {
  return (
    <div className={clsx(STRIP, look !== "running" && TONE_SOFT[STATE_LOOK[look].tone])}>
      <div className="flex min-w-0 flex-1 basis-48 gap-2.5">
        <StateIcon state={look} className="mt-0.5" />
        <p
          role="status"
          className={clsx(
            "wrap-anywhere font-medium",
            kind === "answer" ? "line-clamp-2" : "line-clamp-4",
          )}
        >
          <RunMessage message={message} kind={kind} />
        </p>
      </div>
      <div className="flex min-w-0 flex-wrap items-center gap-2 empty:hidden">
        <NeedAction {...{ kind, task, move, next }} />
        {children}
      </div>
    </div>
  );
}
