import type { FormEvent, KeyboardEvent, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Field, Textarea } from "@/components/ui/field";
import { Markdown } from "@/components/ui/markdown";
import { RefusalPanel } from "@/components/ui/notice";
import { nameOf } from "@/lib/run/queries";
import type { Work } from "@/lib/run/state";
import { useSteering, useUnsent } from "./use-steering";

function submitOnCommandEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey))
    event.currentTarget.form?.requestSubmit();
}

/** Only the question scrolls, so that the box, an error and the button stay in view. */
export function AnswerForm({ work }: { work: Work }): ReactNode {
  const [answer, setAnswer] = useUnsent<string>("answer", work.id, work.question ?? "");
  const answering = useSteering("answer-task", () => setAnswer(null));

  function submit(event: FormEvent): void {
    event.preventDefault();
    answering.send({ task: work.id, answer: answer ?? "" });
  }

  return (
    <form
      onSubmit={submit}
      className="mx-4 mt-3 flex max-h-2/3 shrink-0 flex-col gap-3 overflow-y-auto rounded-lg bg-warning-soft p-3"
    >
      <section
        aria-label="The question"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        className="min-h-10 overflow-y-auto"
      >
        <p className="mb-0.5 font-medium text-warning text-xs">{nameOf(work)} asks</p>
        <Markdown text={work.question ?? ""} />
      </section>
      <Field label="Your answer" className="shrink-0">
        <Textarea
          autoFocus
          required
          rows={3}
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
