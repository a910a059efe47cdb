"use client";

import { useSearchParams } from "next/navigation";

/** A value kept in the page's URL, so that it survives a reload. */
export function useQueryState(name: string): [string | null, (value: string | null) => void] {
  const set = (value: string | null): void => {
    const url = new URL(location.href);
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    history.replaceState(null, "", url);
  };
  return [useSearchParams().get(name), set];
}
