"use client";

import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";

/** The up and down arrows move between the rows' first buttons. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  const row = event.currentTarget;
  const next = event.key === "ArrowDown" ? row.nextElementSibling : row.previousElementSibling;
  next?.querySelector("button")?.focus();
  event.preventDefault();
}

/** A scrolling list of equal rows that draws only those in view. */
export function VirtualList<Item extends { id: string }>({
  label,
  items,
  rowHeight,
  reveal,
  children,
}: {
  label: string;
  items: readonly Item[];
  rowHeight: number;
  /** The id of a row to scroll into view. */
  reveal?: string;
  children(item: Item): ReactNode;
}): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 12,
  });
  const revealed = items.findIndex(({ id }) => id === reveal);
  useEffect(() => {
    if (revealed >= 0) rows.scrollToIndex(revealed);
  }, [rows, revealed]);
  return (
    <div ref={scroller} className="min-h-0 flex-1 overflow-y-auto">
      <ul aria-label={label} className="relative" style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const item = items[index];
          return (
            item && (
              <li
                key={item.id}
                aria-posinset={index + 1}
                aria-setsize={items.length}
                onKeyDown={moveFocus}
                className="absolute inset-x-0"
                style={{ top: start, height: rowHeight }}
              >
                {children(item)}
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}
