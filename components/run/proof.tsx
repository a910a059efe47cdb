import type { ReactNode } from "react";
import { StateIcon } from "@/components/graph/node-look";
import { Button } from "@/components/ui/button";
import { Markdown } from "@/components/ui/markdown";
import { Card } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import type { Proof } from "@/lib/proof/types";
import { apartFromOutput } from "@/lib/proof/wording";
import { nameOf } from "@/lib/run/queries";
import { authorOf } from "@/lib/run/review/proof-findings";
import { proofNotes } from "@/lib/view/proof";
import { useRun } from "./context";
import { Output } from "./transcript/blocks";

const STATES = { good: "done", warning: "partial", plain: "skipped" } as const;
const MOST_ROWS = 100;

function Row({
  tone,
  action,
  children,
}: {
  tone: keyof typeof STATES;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="flex items-start gap-2.5 px-4 py-2.5">
      <StateIcon state={STATES[tone]} className="mt-0.5" />
      <p className="wrap-anywhere min-w-0 flex-1">{children}</p>
      {action && <div className="-my-0.5 shrink-0">{action}</div>}
    </li>
  );
}

/** What one round found when it tested the tests. */
export function ProofList({
  proof,
  onLog,
}: {
  proof: Proof;
  onLog(gate: string): void;
}): ReactNode {
  const { run } = useRun();
  const { weakened, fault, gates } = proof;
  return (
    <Card>
      <ul className="divide-y">
        {weakened.length === 0 && fault === undefined && (
          <Row tone="good">
            No test is deleted, skipped, focused or emptied, and no gate setting is changed.
          </Row>
        )}
        {weakened.slice(0, MOST_ROWS).map((each, index) => {
          const author = authorOf(run, each);
          return (
            <Row key={index} tone="warning">
              <Ticked text={`\`${each.file}\`: ${each.why}.`} />
              {author && <span className="text-faint"> {nameOf(author)}</span>}
            </Row>
          );
        })}
        {weakened.length > MOST_ROWS && (
          <Row tone="warning">And {weakened.length - MOST_ROWS} more.</Row>
        )}
        {proofNotes(proof).map(({ trial, tone, text }) => {
          const gate = trial && gates[trial];
          const action = gate && (
            <Button size="sm" onClick={() => onLog(gate)}>
              Log
            </Button>
          );
          return (
            <Row key={text} tone={tone} action={action}>
              <Ticked text={text} />
            </Row>
          );
        })}
      </ul>
    </Card>
  );
}

export function ProofDetail({ detail }: { detail: string }): ReactNode {
  const { text, output } = apartFromOutput(detail);
  return (
    <>
      <Markdown text={text} />
      {output && (
        <details className="text-xs">
          <summary className="w-fit rounded text-muted hover:text-ink">
            What the tests printed
          </summary>
          <Output text={output} className="mt-1.5" />
        </details>
      )}
    </>
  );
}
