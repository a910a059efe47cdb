import { createContext, useContext } from "react";
import type { BatchStatus } from "@/lib/batch/status";

export interface BatchView {
  /** The one that the page was opened in. */
  workspace: string;
  batch: BatchStatus;
  /** The workspace through which a run in this checkout is reached. */
  workspaceOf(repository: string): string;
  openLimits(): void;
}

export const BatchContext = createContext<BatchView | null>(null);

export function useBatch(): BatchView {
  const view = useContext(BatchContext);
  if (!view) throw new Error("useBatch is for the parts of the batch's page.");
  return view;
}
