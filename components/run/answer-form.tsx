import clsx from "clsx";
import type { FormEvent, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Field, Textarea } from "@/components/ui/field";
import { submitOnCommandEnter } from "@/components/ui/keys";
import { Markdown } from "@/components/ui/markdown";
import { RefusalPanel } from "@/components/ui/notice";
import { useKept } from "@/components/ui/use-kept";
import { nameOf } from "@/lib/run/queries";
import type { Work } from "@/lib/run/state";
import { useRun } from "./context";
import { type SteeredRun, useSteeringOf } from "./use-steering";

interface AnswerBoxProps {
  workspace: string;
  card: SteeredRun;
  task: string;
  question: string;
  autoFocus?: boolean;
  className?: string;
  /** Shown above the box. */
  children?: ReactNode;
}

/** Half an answer is the same draft on Home and on the pages of the run and its batch. */
export function AnswerBox({
  workspace,
  card,
  task,
  question,
  autoFocus,
  className,
  children,
}: AnswerBoxProps): ReactNode {
  const [answer, setAnswer] = useKept<string>([card.id, "answer", task, question]);
  const answering = useSteeringOf({ workspace, card }, "answer-task", () => setAnswer(null));

  function submit(event: FormEvent): void {
    event.preventDefault();
    answering.send({ task, answer: answer ?? "" });
  }

  return (
    <form onSubmit={submit} className={clsx("flex flex-col gap-3", className)}>
      {children}
      <Field label="Your answer" className="shrink-0">
        <Textarea
          autoFocus={autoFocus}
          required
          rows={autoFocus ? 3 : 2}
          value={answer ?? ""}
          onChange={(event) => setAnswer(event.target.value)}
          onKeyDown={submitOnCommandEnter}
        />
      </Field>
      {answering.error && <RefusalPanel refusal={answering.error.refusal} />}
      <Button
        type="submit"
        size="sm"
        variant="primary"
        busy={answering.isPending}
        className="self-end"
      >
        Send answer
      </Button>
    </form>
  );
}

/** Only the question scrolls, so that the box, an error and the button stay in view. */
export function AnswerForm({ work }: { work: Work }): ReactNode {
  const { workspace, card } = useRun();
  const question = work.question ?? "";
  return (
    <AnswerBox
      {...{ workspace, card, question }}
      task={work.id}
      autoFocus
      className="mx-4 mt-3 max-h-2/3 shrink-0 overflow-y-auto rounded-lg bg-warning-soft p-3"
    >
      <section
        aria-label="The question"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className="min-h-10 overflow-y-auto"
      >
        <p className="mb-0.5 font-medium text-warning text-xs">{nameOf(work)} asks</p>
        <Markdown text={question} />
      </section>
    </AnswerBox>
  );
}
