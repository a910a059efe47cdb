import type { InputOf } from "@/components/api";
import { useKept } from "@/components/ui/use-kept";

/** What was typed in place of choosing a plan. */
export interface RequestValue {
  text: string;
  issue?: number;
  planning?: "shown" | "unseen" | "none";
  again?: boolean;
}

/** Home and New run share it, so nothing is typed twice. Only an issue belongs to one workspace. */
export function useRequest(
  workspace: string,
): [RequestValue, (value: RequestValue | null) => void] {
  const [kept, keep] = useKept<RequestValue & { workspace: string }>(["request"], {
    thisTab: true,
  });
  const value = kept?.workspace === workspace ? kept : { text: kept?.text ?? "" };
  return [value, (next) => keep(next && { ...next, workspace })];
}

export function isAsking({ text, issue }: RequestValue): boolean {
  return text.trim() !== "" || issue !== undefined;
}

export function requestInput({
  text,
  issue,
  planning,
  again,
}: RequestValue): InputOf<"start-from-text"> {
  const words = text.trim() || undefined;
  return {
    ...(issue === undefined ? { text: words } : { issue, note: words }),
    yes: planning === "unseen",
    noPlan: planning === "none",
    again,
    newBranch: true,
  };
}

export const EXAMPLE_REQUEST = "Let people download their notes as CSV";
