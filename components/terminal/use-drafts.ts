"use client";

import { useOperation } from "@/components/api";
import { useQueryState } from "@/components/shell/query-state";
import { draftAmong, isMarkdown } from "@/lib/terminal/drafts";
import type { FileChoice } from "./draft-pane";
import { useWorkspaceWatch } from "./use-workspace-watch";

const ROOM_FOR_BOTH = "(min-width: 64rem)";

export interface Drafts {
  spec: FileChoice;
  plan: FileChoice;
  isShown: boolean;
  /** Whether the pane shows is known. A terminal waits for that, or a reload would resize it twice. */
  isSettled: boolean;
  toggle(): void;
}

/** Which spec and plan belong beside the terminal: those last written, unless the user chose. */
export function useDrafts(workspace: string): Drafts {
  const { data: found, isFetched } = useOperation("find-plans", {}, { workspace });
  const [chosenSpec, chooseSpec] = useQueryState("spec");
  const [chosenPlan, choosePlan] = useQueryState("plan");
  const [pane, setPane] = useQueryState("pane");

  const specs = found?.specs.map(({ path }) => path).filter(isMarkdown) ?? [];
  const plans = found?.plans.map(({ path }) => path) ?? [];
  const spec = chosenSpec ?? specs[0] ?? null;
  const plan = chosenPlan ?? plans[0] ?? null;

  useWorkspaceWatch(workspace, (saved) => {
    const draft = draftAmong(saved);
    if (!draft || draft === spec) return;
    chooseSpec(draft);
    // Hiding the pane holds for the document that was in it, not for a new one.
    if (pane === "hidden") setPane(null);
  });

  const opensByItself = (spec ?? plan) !== null && matchMedia(ROOM_FOR_BOTH).matches;
  const isShown = pane === null ? opensByItself : pane === "shown";
  return {
    spec: { path: spec, others: specs, choose: chooseSpec },
    plan: { path: plan, others: plans, choose: choosePlan },
    isShown,
    isSettled: isFetched || pane !== null,
    toggle: () => setPane(isShown ? "hidden" : "shown"),
  };
}
