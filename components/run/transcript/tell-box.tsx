import { SendHorizontal } from "lucide-react";
import type { FormEvent, KeyboardEvent, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Textarea } from "@/components/ui/field";
import { RefusalPanel } from "@/components/ui/notice";
import { canBeTold, isAddressed } from "@/lib/run/attempts/messages";
import { roleOf } from "@/lib/run/attempts/roles";
import type { Work } from "@/lib/run/state";
import { deliveryText } from "@/lib/view/messages";
import { useRun } from "../context";
import { useSteering, useUnsent } from "../use-steering";
import { Said } from "./blocks";

function sendOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** The messages for this work that no log shows, since they have not arrived. */
export function UndeliveredMessages({ work }: { work: Work }): ReactNode {
  const { run } = useRun();
  return run.messages
    .filter(
      ({ to, deliveredTo }) => deliveredTo.length === 0 && isAddressed(run, to, work, roleOf(work)),
    )
    .map((message) => (
      <Said key={message.id} text={message.text} isPending progress={deliveryText(run, message)} />
    ));
}

/** Says something to the work's agent. Weft's own work is told by its role, which later rounds share. */
export function TellBox({ work }: { work: Work }): ReactNode {
  const { run, readOnly } = useRun();
  const [text, setText] = useUnsent<string>("tell", work.id);
  const telling = useSteering("tell-agent", () => setText(null));
  if (readOnly || !canBeTold(run, work)) return null;
  const role = roleOf(work);
  const isTask = work.kind === "task";

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (!text?.trim() || telling.isPending) return;
    telling.send({ ...(isTask ? { task: work.id } : { role }), text });
  }

  return (
    <form onSubmit={submit} className="flex shrink-0 flex-col gap-2 border-t px-4 py-3">
      {telling.error && <RefusalPanel refusal={telling.error.refusal} />}
      <div className="flex items-end gap-2">
        <Textarea
          aria-label="Message to the agent"
          placeholder={`Tell the ${isTask ? "agent" : role} something`}
          rows={1}
          value={text ?? ""}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={sendOnEnter}
          className="field-sizing-content max-h-40 min-h-8! flex-1 resize-none py-1.25!"
        />
        <Button
          type="submit"
          icon={SendHorizontal}
          busy={telling.isPending}
          disabled={!text?.trim()}
        >
          Send
        </Button>
      </div>
    </form>
  );
}
