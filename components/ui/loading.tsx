import clsx from "clsx";
import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_SOLID, type Tone } from "./tone";

export function Spinner({
  label = "Loading",
  className,
}: {
  label?: string;
  className?: string;
}): ReactNode {
  return (
    <LoaderCircle
      role="img"
      aria-label={label}
      className={clsx("size-4 shrink-0 animate-spin text-faint", className)}
    />
  );
}

export function Skeleton({ className }: { className?: string }): ReactNode {
  return <div aria-hidden className={clsx("animate-pulse rounded-md bg-hover", className)} />;
}

/** Stands in for a list or a text that is on its way. */
export function SkeletonRows({ className }: { className?: string }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className={clsx("flex flex-col gap-3", className)}>
      <Skeleton className="h-4 w-2/5" />
      <Skeleton className="h-4 w-4/5" />
      <Skeleton className="h-4 w-3/5" />
    </div>
  );
}

/** Stands in for what another machine is asked for, and says whose answer is late. */
export function Awaiting({ who, className }: { who: string; className?: string }): ReactNode {
  return (
    <div className={className}>
      <SkeletonRows />
      <p className="mt-3 animate-late text-faint text-xs">Waiting for {who} to answer…</p>
    </div>
  );
}

/** `value` runs from 0 to 1; null means that the end is not known. */
export function Progress({
  label,
  value,
  tone = "accent",
  className,
}: {
  label: string;
  value: number | null;
  tone?: Tone;
  className?: string;
}): ReactNode {
  const percent = value === null ? undefined : Math.round(value * 100);
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
      className={clsx("h-1 overflow-hidden rounded-full bg-line", className)}
    >
      <div
        className={clsx(
          "h-full rounded-full transition-[width]",
          TONE_SOLID[tone],
          value === null && "animate-sweep",
        )}
        style={{ width: `${percent ?? 33}%` }}
      />
    </div>
  );
}
