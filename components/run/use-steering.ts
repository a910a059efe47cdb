import { useRef } from "react";
import {
  type Action,
  type ActionOptions,
  type InputOf,
  useAction,
  useRequestIds,
} from "@/components/api";
import { toast } from "@/components/ui/toast";
import { useKept } from "@/components/ui/use-kept";
import type { RunCard } from "@/lib/view/run-card";
import { useRun } from "./context";

type Steering =
  | "add-to-run"
  | "answer-task"
  | "edit-task"
  | "reopen-task"
  | "retry-task"
  | "skip-task"
  | "take-follow-up"
  | "tell-agent";

/** What must be known of a run to steer it. */
export type SteeredRun = Pick<RunCard, "id" | "stopped" | "state">;

function noStartFor({ stopped, state }: SteeredRun): true | undefined {
  return stopped || state === "interrupted" || undefined;
}

/** A run that was stopped, or lost its process, moves again only when Resume is pressed. */
export function useNoStart(): true | undefined {
  return noStartFor(useRun().card);
}

type SteeringAction<Name extends Steering> = Action<Name> & {
  send(input: Omit<InputOf<Name>, "run">): void;
};

/** An action on the page's run. */
export function useSteering<Name extends Steering>(
  name: Name,
  onSuccess: ActionOptions<Name>["onSuccess"],
): SteeringAction<Name> {
  return useSteeringOf(useRun(), name, onSuccess);
}

/** An action on any run. Sent again after a lost reply, it is still done only once. */
export function useSteeringOf<Name extends Steering>(
  { workspace, card }: { workspace: string; card: SteeredRun },
  name: Name,
  onSuccess: ActionOptions<Name>["onSuccess"],
): SteeringAction<Name> {
  const noStart = noStartFor(card);
  const requestIdOf = useRequestIds();
  const served = useRef(0);
  const action = useAction(name, {
    workspace,
    onSuccess(output, input) {
      served.current += 1;
      if (noStart) toast("Saved. The run stays stopped until you resume it.");
      onSuccess?.(output, input);
    },
  });
  function send(input: Omit<InputOf<Name>, "run">): void {
    const requestId = requestIdOf([served.current, input]);
    action.mutate({ ...input, run: card.id, requestId, noStart } as InputOf<Name>);
  }
  return { ...action, send };
}

/** Unsent text of a form on the page's run. */
export function useUnsent<Value>(...form: string[]): ReturnType<typeof useKept<Value>> {
  return useKept<Value>([useRun().run.id, ...form]);
}
