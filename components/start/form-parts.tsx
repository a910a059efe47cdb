import { Play } from "lucide-react";
import type { ReactNode, Ref, RefObject } from "react";
import { Button } from "@/components/ui/button";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Checkbox } from "@/components/ui/toggle";
import type { Refusal } from "@/lib/refusal";

// What New run and New batch ask and say alike.

export function CommandApproval(props: {
  ref?: Ref<HTMLButtonElement>;
  checked: boolean;
  onChange(on: boolean): void;
}): ReactNode {
  return (
    <Checkbox
      label="I approve these commands"
      hint="They come from the repository and run as you."
      {...props}
    />
  );
}

/** Stands beside the start button, from where the box to tick is often out of sight. */
export function ApprovalLink({ to }: { to: RefObject<HTMLButtonElement | null> }): ReactNode {
  return (
    <button
      type="button"
      className="rounded text-left text-accent hover:underline"
      onClick={() => to.current?.focus()}
    >
      Approve the commands first.
    </button>
  );
}

export function UngatedNotice({ title }: { title: string }): ReactNode {
  return (
    <Notice tone="warning" title={title}>
      Nothing will check what lands. Name your test command as <code>validate</code> in weft.json.
    </Notice>
  );
}

/** Why a start was refused, with the way past a gate that fails already. */
export function StartRefusal({
  refusal,
  busy,
  allowRedBase = false,
  onAllow,
}: {
  refusal: Refusal | undefined;
  busy: boolean;
  allowRedBase: boolean | undefined;
  onAllow(allowRedBase: boolean): void;
}): ReactNode {
  return (
    <>
      {refusal && refusal.code !== "cancelled" && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a gate's long output
        <div tabIndex={0} className="max-h-[35dvh] overflow-y-auto rounded-lg">
          <RefusalPanel refusal={refusal} />
        </div>
      )}
      {(refusal?.code === "red-base" || allowRedBase) && (
        <Checkbox
          label="Start although the gate fails now"
          hint="For tasks that are meant to mend it."
          disabled={busy}
          checked={allowRedBase}
          onChange={onAllow}
        />
      )}
    </>
  );
}

/** Submits the form, with Cancel beside it while the start is under way. */
export function StartButton({
  start,
  ...button
}: {
  start: { isPending: boolean; cancel(): void };
  busy: boolean;
  disabled: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      {start.isPending && (
        <Button variant="ghost" onClick={start.cancel}>
          Cancel
        </Button>
      )}
      <Button type="submit" variant="primary" icon={Play} {...button} />
    </>
  );
}
