import clsx from "clsx";
import {
  Check,
  CircleCheck,
  CircleX,
  FlaskConical,
  Hourglass,
  type LucideIcon,
  Reply,
  RotateCcw,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import { Output } from "@/components/run/transcript/blocks";
import { Markdown } from "@/components/ui/markdown";
import { TONE_TEXT, type Tone } from "@/components/ui/tone";
import { remarkLabel, type Thread } from "@/lib/review/thread";
import type { CaseResult, Remark } from "@/lib/run/state";
import { BeforeAndAfter } from "./snippet";

const REMARK_LOOKS: Record<Remark["kind"], { icon: LucideIcon; tone: Tone }> = {
  note: { icon: Wrench, tone: "neutral" },
  fixed: { icon: CircleCheck, tone: "success" },
  "not-fixed": { icon: CircleX, tone: "danger" },
  reply: { icon: Reply, tone: "neutral" },
  reopened: { icon: RotateCcw, tone: "warning" },
  resolved: { icon: Check, tone: "neutral" },
  referred: { icon: Hourglass, tone: "accent" },
};

const CHECK_LOOKS: Record<CaseResult["result"], { label: string; tone: Tone }> = {
  pass: { label: "Live check passed", tone: "success" },
  fail: { label: "Live check failed", tone: "danger" },
  blocked: { label: "Live check could not run", tone: "warning" },
};

function Entry({
  icon: Icon,
  tone,
  label,
  children,
}: {
  icon: LucideIcon;
  tone: Tone;
  label: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="flex gap-2">
      <Icon aria-hidden className={clsx("mt-0.75 size-3.5 shrink-0", TONE_TEXT[tone])} />
      <div className="min-w-0 flex-1">
        <p className={clsx("font-medium text-xs leading-5", TONE_TEXT[tone])}>{label}</p>
        {children}
      </div>
    </li>
  );
}

function labelOf(thread: Thread, remark: Remark): string {
  const { source, remarks } = thread;
  const { kind } = remark;
  if (source === "proof" || (kind !== "fixed" && kind !== "not-fixed"))
    return remarkLabel(thread, kind);
  if (remarks[remarks.indexOf(remark) - 1]?.kind === "referred") {
    return kind === "fixed" ? "The check passes" : "The check still fails";
  }
  if (thread.unchanged && kind === "fixed") return remarkLabel(thread, kind);
  const judge = source === "gate" ? "Gate" : source === "tester" ? "Tester" : "Reviewer";
  return `${judge}: ${kind === "fixed" ? "fixed" : "not fixed"}`;
}

/** What became of a comment: notes, verdicts, replies, the live check, and the code. */
export function ThreadHistory({ thread, inline }: { thread: Thread; inline: boolean }): ReactNode {
  const { remarks, check, change, source } = thread;
  if (remarks.length === 0 && !check && !change) return null;
  return (
    <div className="flex flex-col gap-2.5 border-t px-3 py-2.5">
      <ul className="flex flex-col gap-2 empty:hidden">
        {remarks.map((remark, index) => {
          const Text = source === "gate" && remark.kind === "not-fixed" ? Output : Markdown;
          return (
            <Entry key={index} {...REMARK_LOOKS[remark.kind]} label={labelOf(thread, remark)}>
              {remark.text && <Text text={remark.text} />}
            </Entry>
          );
        })}
        {check && (
          <Entry icon={FlaskConical} {...CHECK_LOOKS[check.result]}>
            <Markdown text={check.evidence} />
          </Entry>
        )}
      </ul>
      {change && <BeforeAndAfter change={change} open={!inline && change.where !== "elsewhere"} />}
    </div>
  );
}
