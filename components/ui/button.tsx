"use client";

import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { Tooltip } from "./tooltip";

const VARIANTS = {
  primary: "bg-primary text-white shadow-card hover:bg-primary-hover",
  secondary: "border border-line-strong bg-raised text-ink shadow-card hover:bg-hover",
  ghost: "text-muted hover:bg-hover hover:text-ink",
  danger: "border border-danger/40 bg-danger-soft text-danger hover:border-danger",
};

const BASE =
  "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium disabled:pointer-events-none disabled:opacity-50";

interface Look {
  variant?: keyof typeof VARIANTS;
  size?: "sm" | "md";
  icon?: LucideIcon;
}

function lookOf({ variant = "secondary", size = "md" }: Look): string {
  return clsx(
    BASE,
    VARIANTS[variant],
    size === "sm" ? "h-7 touch:h-9 px-2.5 text-xs" : "h-8 touch:h-9 px-3 text-sm",
  );
}

export function Button({
  variant,
  size,
  icon: Icon,
  busy = false,
  disabled,
  className,
  children,
  ...rest
}: Look & ComponentProps<"button"> & { busy?: boolean }): ReactNode {
  return (
    <button
      type="button"
      disabled={disabled || busy}
      className={clsx(lookOf({ variant, size }), className)}
      {...rest}
    >
      {busy && <LoaderCircle aria-hidden className="size-3.5 animate-spin" />}
      {!busy && Icon && <Icon aria-hidden className="size-3.5" />}
      {children}
    </button>
  );
}

export function LinkButton({
  variant,
  size,
  icon: Icon,
  className,
  children,
  ...rest
}: Look & ComponentProps<typeof Link>): ReactNode {
  return (
    <Link className={clsx(lookOf({ variant, size }), className)} {...rest}>
      {Icon && <Icon aria-hidden className="size-3.5" />}
      {children}
    </Link>
  );
}

/** `label` is both its name and its tooltip. */
export function IconButton({
  label,
  icon: Icon,
  variant = "ghost",
  size = "md",
  className,
  ...rest
}: Look & ComponentProps<"button"> & { label: string; icon: LucideIcon }): ReactNode {
  return (
    <Tooltip content={label}>
      <button
        type="button"
        aria-label={label}
        className={clsx(
          BASE,
          VARIANTS[variant],
          size === "sm" ? "size-7" : "size-8",
          "touch:size-9",
          className,
        )}
        {...rest}
      >
        <Icon aria-hidden className={size === "sm" ? "size-3.5" : "size-4"} />
      </button>
    </Tooltip>
  );
}
