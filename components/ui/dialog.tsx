"use client";

import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useRef } from "react";
import type { Refusal } from "@/lib/refusal";
import { Button } from "./button";
import { RefusalPanel } from "./notice";

const WIDTHS = { sm: "max-w-md", md: "max-w-xl", lg: "max-w-4xl" };

interface DialogProps {
  open: boolean;
  onOpenChange(open: boolean): void;
  title: string;
  description?: ReactNode;
  size?: keyof typeof WIDTHS;
  /** The buttons. With `onSubmit` the dialog is a form, and one of them is `type="submit"`. */
  footer?: ReactNode;
  onSubmit?(): void;
  children?: ReactNode;
}

export function Dialog({
  open,
  onOpenChange,
  title,
  description,
  size = "sm",
  footer,
  onSubmit,
  children,
}: DialogProps): ReactNode {
  // Radix returns focus only to a trigger of its own, and these dialogs are opened by state.
  const opener = useRef<Element | null>(null);
  const Body = onSubmit ? "form" : "div";
  return (
    <Radix.Root open={open} onOpenChange={onOpenChange}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 bg-black/45" />
        <Radix.Content
          {...(description ? {} : { "aria-describedby": undefined })}
          onOpenAutoFocus={() => {
            opener.current = document.activeElement;
          }}
          onCloseAutoFocus={() => {
            if (opener.current instanceof HTMLElement) opener.current.focus();
          }}
          className={clsx(
            "fixed inset-x-3 top-[10dvh] z-40 mx-auto flex max-h-[80dvh] animate-appear flex-col rounded-xl border bg-raised shadow-popup outline-none",
            WIDTHS[size],
          )}
        >
          <div className="px-5 pt-4 pr-12 pb-3">
            <Radix.Title className="wrap-anywhere font-semibold text-base">{title}</Radix.Title>
            {description && (
              <Radix.Description className="wrap-anywhere mt-1 text-muted">
                {description}
              </Radix.Description>
            )}
          </div>
          <Body
            className="flex min-h-0 flex-col"
            onSubmit={(event) => {
              event.preventDefault();
              onSubmit?.();
            }}
          >
            <div className="flex min-h-0 flex-col gap-4 overflow-y-auto px-5 pt-1 pb-5 empty:pb-1">
              {children}
            </div>
            {footer && (
              <div className="flex flex-wrap justify-end gap-2 border-t px-5 py-3">{footer}</div>
            )}
          </Body>
          <Radix.Close
            aria-label="Close"
            className="absolute top-3.5 right-3.5 grid size-7 place-items-center rounded-md text-muted hover:bg-hover"
          >
            <X aria-hidden className="size-4" />
          </Radix.Close>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** A long form would hide its refusal below the fold. */
function scrollTo(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** Asks before an action. The caller closes it once the action has succeeded. */
export function ConfirmDialog({
  confirmLabel,
  danger = false,
  busy,
  refusal,
  onConfirm,
  onCancel,
  children,
  ...dialog
}: Omit<DialogProps, "footer" | "onSubmit"> & {
  confirmLabel: string;
  danger?: boolean;
  busy?: boolean;
  refusal?: Refusal | null;
  onConfirm(): void;
  /** For the button alone. Escape and a click outside may be slips, so they only close it. */
  onCancel?(): void;
}): ReactNode {
  const footer = (
    <>
      <Button
        onClick={() => {
          onCancel?.();
          dialog.onOpenChange(false);
        }}
      >
        Cancel
      </Button>
      <Button type="submit" variant={danger ? "danger" : "primary"} busy={busy}>
        {confirmLabel}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} footer={footer} onSubmit={onConfirm}>
      {children}
      {refusal && (
        <div key={refusal.message} ref={scrollTo}>
          <RefusalPanel refusal={refusal} />
        </div>
      )}
    </Dialog>
  );
}
