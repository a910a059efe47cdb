import type { TaskCounts } from "@/lib/run/queries";
import { counted } from "@/lib/words";

/** "1 of 4 tasks, 3 skipped". */
export function progressText({ done, skipped, total }: TaskCounts): string {
  if (total === 0) return "No tasks yet";
  return `${done} of ${counted(total, "task")}${skipped > 0 ? `, ${skipped} skipped` : ""}`;
}
