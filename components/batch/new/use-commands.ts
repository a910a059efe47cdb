import { useMutation, useQueries, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { type ApiError, call, type InputOf, read } from "@/components/api";
import { useSettled } from "@/components/ui/picker";
import type { Refusal } from "@/lib/refusal";
import { canonicalText, type RunCommand } from "@/lib/run/commands";

export interface Commands {
  /** Those of all the listings, each once. */
  list: RunCommand[];
  /** Why a plan or a project could not be read. */
  faults: Refusal[];
  isLoading: boolean;
  /** A person has approved them before. */
  isApproved: boolean;
  isVouched: boolean;
  vouch(on: boolean): void;
  /** Records the approval, and then goes on. */
  approve(onSuccess: () => void): void;
  isApproving: boolean;
  error: ApiError | null;
}

/** The plans may be being mended in an editor beside this page. */
const RETRY_MS = 3_000;

/** The commands of several listings as one list, which is approved with one tick. */
export function useCommands(workspace: string, wanted: InputOf<"run-commands">[]): Commands {
  const asked = JSON.stringify(wanted);
  const settled = useSettled(asked);
  const inputs: typeof wanted = JSON.parse(settled);
  const results = useQueries({
    queries: inputs.map((input) => ({
      queryKey: ["run-commands", workspace, input],
      queryFn: () => read("run-commands", input, { workspace }),
      refetchInterval: ({ state }: { state: { error: unknown } }) =>
        state.error ? RETRY_MS : false,
    })),
  });
  const listings = results.flatMap(({ data }) => data ?? []);
  const faults = results.flatMap(({ error }, index): Refusal[] => {
    const refusal = (error as ApiError | null)?.refusal;
    // The batch leaves out a plan whose tasks are all done, and says so.
    if (!refusal || refusal.code === "nothing-to-do") return [];
    const plan = inputs[index]?.plan;
    return [plan ? { ...refusal, message: `${plan}: ${refusal.message}` } : refusal];
  });
  const all = listings.flatMap(({ commands }) => commands);
  const list = [...new Map(all.map((each) => [canonicalText([each]), each])).values()];
  const unapproved = new Set(listings.flatMap(({ approved, digest }) => (approved ? [] : digest)));

  // Ticking the box vouches for one list, so a list that changes is asked about again.
  const [vouchedFor, setVouchedFor] = useState<string | null>(null);
  const queries = useQueryClient();
  const approving = useMutation<unknown, ApiError>({
    mutationFn: () =>
      Promise.all(
        [...unapproved].map((digest) => call("approve-commands", { digest }, { workspace })),
      ),
    onSettled: () => void queries.invalidateQueries({ queryKey: ["run-commands"] }),
  });
  return {
    list,
    faults,
    isLoading: settled !== asked || results.some(({ isFetched }) => !isFetched),
    isApproved: unapproved.size === 0,
    isVouched: unapproved.size === 0 || vouchedFor === canonicalText(list),
    vouch: (on) => setVouchedFor(on ? canonicalText(list) : null),
    approve: (onSuccess) => approving.mutate(undefined, { onSuccess }),
    isApproving: approving.isPending,
    error: approving.error,
  };
}
