"use client";

import { useMemo, useSyncExternalStore } from "react";

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  window.addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    window.removeEventListener("storage", listener);
  };
}

/**
 * What a user typed or chose, kept when its form closes or the page reloads, until it is set to
 * null. It is shared by the browser's tabs, unless it is kept for `thisTab`.
 */
export function useKept<Value>(
  name: readonly string[],
  { thisTab = false } = {},
): [Value | null, (value: Value | null) => void] {
  const key = `weft.kept.${name.join("/")}`;
  const storage = (): Storage => (thisTab ? sessionStorage : localStorage);
  const stored = useSyncExternalStore(
    subscribe,
    () => storage().getItem(key),
    () => null,
  );
  function keep(value: Value | null): void {
    if (value === null || value === "") storage().removeItem(key);
    else storage().setItem(key, JSON.stringify(value));
    for (const listener of listeners) listener();
  }
  return [useMemo(() => JSON.parse(stored ?? "null"), [stored]), keep];
}
