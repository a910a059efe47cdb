import clsx from "clsx";
import { CircleMinus, Stethoscope } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type InputOf, type OutputOf, useAction } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Progress } from "@/components/ui/loading";
import { Notice, RefusalPanel, TONE_ICON } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import { TONE_TEXT, type Tone } from "@/components/ui/tone";
import { inBrowserWords } from "@/lib/view/browser-words";
import { type Check, type Checkup, verdictOf } from "@/lib/view/checkup";

const LOOKS: Record<Check["state"], { tone: Tone; label: string }> = {
  ok: { tone: "success", label: "Passed" },
  warning: { tone: "warning", label: "Warning" },
  failed: { tone: "danger", label: "Failed" },
  skipped: { tone: "neutral", label: "Not tried" },
};

function CheckRow({ title, state, detail, hint }: Check): ReactNode {
  const { tone, label } = LOOKS[state];
  const Icon = state === "skipped" ? CircleMinus : TONE_ICON[tone];
  const [first = "", ...output] = detail.split("\n");
  return (
    <li className="wrap-anywhere grid grid-cols-[1rem_minmax(0,1fr)] gap-x-2.5 py-2 sm:grid-cols-[1rem_5rem_minmax(0,1fr)]">
      <Icon role="img" aria-label={label} className={clsx("mt-0.5 size-4", TONE_TEXT[tone])} />
      <span className="font-medium">{title}</span>
      <div className="max-sm:col-start-2">
        <p className={clsx((state === "ok" || state === "skipped") && "text-muted")}>
          <Ticked text={first} />
        </p>
        {output.length > 0 && (
          <pre className="my-1.5 whitespace-pre-wrap rounded-md border bg-sunken px-2.5 py-1.5 text-xs">
            {output.slice(-20).join("\n")}
          </pre>
        )}
        {hint && (
          <p className="text-muted text-xs">
            <Ticked text={inBrowserWords(hint)} />
          </p>
        )}
      </div>
    </li>
  );
}

function urgency({ state }: Check): number {
  return ["warning", "failed"].indexOf(state);
}

function Findings({ checkup }: { checkup: Checkup }): ReactNode {
  const isWarned = checkup.checks.some(({ state }) => state === "warning");
  const tone = checkup.ok ? (isWarned ? "warning" : "success") : "danger";
  return (
    <>
      <Notice tone={tone} title={verdictOf(checkup)} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <ul aria-label="Checks" tabIndex={0} className="-my-2 divide-y">
        {checkup.checks
          .toSorted((a, b) => urgency(b) - urgency(a))
          .map((check, index) => (
            <CheckRow key={index} {...check} />
          ))}
      </ul>
    </>
  );
}

/** `weft doctor` for the run that the form describes. The user has vouched for `commands`. */
export function RehearseButton({
  workspace,
  input,
  commands,
  disabled,
}: {
  workspace: string;
  input: InputOf<"doctor">;
  commands: OutputOf<"run-commands"> | undefined;
  disabled: boolean;
}): ReactNode {
  const [open, setOpen] = useState(false);
  const doctor = useAction("doctor", { workspace, refreshes: [] });
  const approve = useAction("approve-commands", { workspace, refreshes: ["run-commands"] });
  const busy = approve.isPending || doctor.isPending;
  const refusal = (approve.error ?? doctor.error)?.refusal;

  function rehearse(): void {
    setOpen(true);
    doctor.reset();
    if (commands?.approved !== false) doctor.mutate(input);
    else approve.mutate({ digest: commands.digest }, { onSuccess: () => doctor.mutate(input) });
  }

  function close(): void {
    doctor.cancel();
    setOpen(false);
  }

  return (
    <>
      <Button icon={Stethoscope} disabled={disabled} onClick={rehearse}>
        Rehearse
      </Button>
      <Dialog
        open={open}
        onOpenChange={close}
        size="md"
        title="Rehearsal"
        description="Everything a run needs is tried on your last commit. No model is called."
        footer={
          <>
            {!busy && <Button onClick={rehearse}>Rehearse again</Button>}
            <Button variant={busy ? "secondary" : "primary"} onClick={close}>
              {busy ? "Cancel" : "Done"}
            </Button>
          </>
        }
      >
        {busy && (
          <div className="flex flex-col gap-2">
            <p role="status" className="wrap-anywhere line-clamp-3 text-muted">
              {doctor.progress ?? "Checking the agents and the repository…"}
            </p>
            <Progress label="Rehearsing" value={null} />
          </div>
        )}
        {refusal && <RefusalPanel refusal={refusal} />}
        {doctor.data && <Findings checkup={doctor.data} />}
      </Dialog>
    </>
  );
}
