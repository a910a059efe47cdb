"use client";

import { PanelLeft } from "lucide-react";
import { createContext, type ReactNode, useContext, useEffect } from "react";
import { IconButton } from "@/components/ui/button";

/** What a page may ask of the shell around it. */
export const Chrome = createContext<{ needsMe: number; openDrawer(): void } | null>(null);

/** Names the browser's tab, with the number of things that need the user in front. */
export function usePageTitle(title: string): void {
  const needsMe = useContext(Chrome)?.needsMe ?? 0;
  useEffect(() => {
    document.title = `${needsMe > 0 ? `(${needsMe}) ` : ""}${title} · Weft`;
  }, [needsMe, title]);
}

export function DrawerButton(): ReactNode {
  const chrome = useContext(Chrome);
  if (!chrome) return null;
  return (
    <IconButton
      label="Open navigation"
      icon={PanelLeft}
      onClick={chrome.openDrawer}
      className="-ml-2 md:hidden"
    />
  );
}
