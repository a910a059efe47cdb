import type { ReactNode } from "react";
import { Ago } from "@/components/ui/clock";
import { CopyableCommand, CopyButton } from "@/components/ui/copy";
import { Markdown } from "@/components/ui/markdown";
import { Notice } from "@/components/ui/notice";
import { Card, PageBody, Section } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import { limitOf } from "@/lib/run/fleet/fleet";
import { sandboxLabel } from "@/lib/sandbox/mode";
import { inBrowserWords } from "@/lib/view/browser-words";
import { costText, tokensText } from "@/lib/view/cost";
import { setupTotal, setupTotalText } from "@/lib/view/setup";
import { totalUsage } from "@/lib/view/status";
import { counted, dollars, shortSha } from "@/lib/words";
import { useRun } from "./context";
import { agentText } from "./totals";
import { Workers } from "./workers";

export function Facts({ children }: { children: ReactNode }): ReactNode {
  return <dl className="grid grid-cols-[6.5rem_minmax(0,1fr)] gap-x-4 gap-y-2">{children}</dl>;
}

export function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="text-muted">{name}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </>
  );
}

export function Copyable({ text, shown = text }: { text: string; shown?: string }): ReactNode {
  return (
    <span className="-my-1 flex items-center gap-1">
      <code className="text-xs">{shown}</code>
      <CopyButton text={text} />
    </span>
  );
}

export function Commands({ commands }: { commands: readonly string[] }): ReactNode {
  return commands.length > 0 ? (
    <pre className="whitespace-pre-wrap text-xs/5">{commands.join("\n")}</pre>
  ) : (
    "None"
  );
}

export function DetailsView(): ReactNode {
  const { run, card } = useRun();
  const { settings, inputs, notices } = run;
  const setup = setupTotal(run);
  const usage = totalUsage(run.attempts.values());
  return (
    <PageBody narrow>
      {notices.length > 0 && (
        <Section title="Worth knowing">
          {notices.map(({ text }, index) => (
            <Notice key={index} tone="warning" title={<Ticked text={inBrowserWords(text)} />} />
          ))}
        </Section>
      )}
      {run.fleet && <Workers />}
      <Section title="This run">
        <Card className="p-4">
          <Facts>
            <Fact name="Id">
              <Copyable text={run.id} />
            </Fact>
            <Fact name="Started">
              <Ago at={run.startedAt} />, from {run.origin.startBranch ?? "a detached HEAD"} at{" "}
              <code className="text-xs">{shortSha(run.base)}</code>
            </Fact>
            <Fact name="Lands on">
              <Copyable text={run.branch} />
            </Fact>
            <Fact name="Applies to">
              <Copyable text={run.target} />
            </Fact>
            <Fact name="Agent">
              {agentText(settings)}, {limitOf(run, "concurrency")} at once,{" "}
              {counted(settings.attempts, "attempt")} each
              {settings.candidates > 1 && `, the best of ${settings.candidates} candidates`}
            </Fact>
            <Fact name="Setup">
              <Commands commands={settings.setup} />
            </Fact>
            <Fact name="Gate">
              <Commands commands={settings.validate} />
            </Fact>
            <Fact name="Sandbox">{sandboxLabel(settings) ?? "None"}</Fact>
            <Fact name="Used">
              {tokensText(usage)} · {costText(card)}
              {settings.budgetUsd !== null && ` of a ${dollars(settings.budgetUsd)} budget`}
              {settings.budgetTokens !== null &&
                ` · a budget of ${settings.budgetTokens.toLocaleString("en")} tokens`}
              {setup && ` · ${setupTotalText(setup)}`}
            </Fact>
          </Facts>
        </Card>
      </Section>
      <Section title="From a terminal">
        <CopyableCommand command={card.next ?? `weft status ${run.id}`} />
      </Section>
      {inputs.spec && (
        <Section title="Spec" description={`${inputs.spec.name}, as the agents read it.`}>
          <Card className="p-4">
            <Markdown text={inputs.spec.text} />
          </Card>
        </Section>
      )}
    </PageBody>
  );
}
