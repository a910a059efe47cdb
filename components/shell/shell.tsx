"use client";

import { Dialog } from "radix-ui";
import { type ReactNode, useMemo, useState } from "react";
import { isViewer } from "@/components/api/token";
import { useNotifications } from "@/components/home/notifications";
import { needCount, useOverview } from "@/components/home/use-overview";
import { Chrome } from "./chrome";
import { Sidebar } from "./sidebar";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  if (!isViewer()) return <OwnerShell>{children}</OwnerShell>;
  return (
    <main className="relative flex h-dvh flex-col overflow-hidden bg-surface">{children}</main>
  );
}

function OwnerShell({ children }: { children: ReactNode }): ReactNode {
  const [drawerOpen, setDrawerOpen] = useState(false);
  const runs = useOverview({ watch: true }).data?.runs;
  useNotifications(runs);
  const needsMe = needCount(runs ?? []);
  const chrome = useMemo(() => ({ needsMe, openDrawer: () => setDrawerOpen(true) }), [needsMe]);
  return (
    <Chrome value={chrome}>
      <div className="flex h-dvh overflow-hidden">
        <a
          href="#page"
          className="fixed top-2 left-2 z-60 -translate-y-16 rounded-md border bg-raised px-3 py-1.5 focus:translate-y-0"
        >
          Skip to the page
        </a>
        <div className="w-56 shrink-0 max-md:hidden">
          <Sidebar />
        </div>
        <Dialog.Root open={drawerOpen} onOpenChange={setDrawerOpen}>
          <Dialog.Portal>
            <Dialog.Overlay className="fixed inset-0 z-30 bg-black/45" />
            <Dialog.Content
              aria-describedby={undefined}
              className="fixed inset-y-0 left-0 z-30 w-68 border-r bg-canvas shadow-popup outline-none"
            >
              <Dialog.Title className="sr-only">Navigation</Dialog.Title>
              <Sidebar onNavigate={() => setDrawerOpen(false)} />
            </Dialog.Content>
          </Dialog.Portal>
        </Dialog.Root>
        <main
          id="page"
          className="relative flex min-w-0 flex-1 flex-col overflow-hidden bg-surface md:my-2 md:mr-2 md:rounded-lg md:border md:shadow-card"
        >
          {children}
        </main>
      </div>
    </Chrome>
  );
}
