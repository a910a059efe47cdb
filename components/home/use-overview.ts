import type { UseQueryResult } from "@tanstack/react-query";
import { type ApiError, type OutputOf, useOperation } from "@/components/api";

export type Overview = OutputOf<"overview">;
export type ListedRun = Overview["runs"][number];

export function needCount(runs: readonly ListedRun[]): number {
  return runs.reduce((count, { needs }) => count + needs.length, 0);
}

const REFRESH_MS = 3_000;

/** Every repository's runs. With `watch` it keeps asking, in a hidden tab too; the shell does that. */
export function useOverview({ watch = false } = {}): UseQueryResult<Overview, ApiError> {
  return useOperation(
    "overview",
    {},
    { refetchInterval: watch && REFRESH_MS, refetchIntervalInBackground: true },
  );
}
