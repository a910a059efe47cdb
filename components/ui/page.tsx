"use client";

import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import Link from "next/link";
import { type ComponentProps, type ReactNode, useId } from "react";
import { DrawerButton, usePageTitle } from "@/components/shell/chrome";

/** Fills the shell: a PageHeader, then a PageBody or something that scrolls by itself. */
export function Page({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex min-h-0 min-w-0 flex-1 flex-col">{children}</div>;
}

/** Also names the browser's tab, and opens the drawer on a phone. */
export function PageHeader({
  title,
  crumbs = [],
  actions,
  tools,
  children,
}: {
  title: string;
  crumbs?: { label: string; href: string }[];
  actions?: ReactNode;
  /** Controls beside the title, which get a row of their own on a phone. */
  tools?: ReactNode;
  /** Shown after the title, such as badges. */
  children?: ReactNode;
}): ReactNode {
  usePageTitle(title);
  return (
    <header className="flex min-h-12 shrink-0 flex-wrap items-center gap-x-3 gap-y-1.5 border-b px-4 py-1.5 md:px-5">
      <div
        className={clsx(
          "flex min-w-0 flex-1 items-center gap-2",
          tools ? "basis-28 sm:flex-initial sm:basis-auto" : "basis-40",
        )}
      >
        <DrawerButton />
        {crumbs.map(({ label, href }) => (
          <span key={href} className="flex min-w-0 items-center gap-2 text-muted max-sm:hidden">
            <Link href={href} className="truncate rounded hover:text-ink">
              {label}
            </Link>
            <ChevronRight aria-hidden className="size-3.5 shrink-0 text-faint" />
          </span>
        ))}
        <h1 className="truncate font-semibold">{title}</h1>
        {children}
      </div>
      {tools && (
        <div className="flex min-w-0 grow items-center gap-2 max-sm:order-last max-sm:basis-full">
          {tools}
        </div>
      )}
      {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
    </header>
  );
}

/** A scrolling, centred column. */
export function PageBody({
  narrow,
  children,
}: {
  narrow?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      <div
        className={clsx(
          "mx-auto flex flex-col gap-8 px-4 py-6 md:px-8 md:py-8",
          narrow ? "max-w-3xl" : "max-w-5xl",
        )}
      >
        {children}
      </div>
    </div>
  );
}

export function Section({
  title,
  description,
  actions,
  children,
}: {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className="flex min-w-0 flex-col gap-3">
      <div className="flex flex-wrap items-end gap-3">
        <div className={clsx("min-w-0 flex-1", description ? "basis-60" : "basis-28")}>
          <h2 id={id} className="font-semibold">
            {title}
          </h2>
          {description && <p className="mt-0.5 text-muted">{description}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function Card({ className, ...rest }: ComponentProps<"div">): ReactNode {
  return (
    <div
      className={clsx("min-w-0 rounded-lg border bg-surface shadow-card", className)}
      {...rest}
    />
  );
}
