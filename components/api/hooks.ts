"use client";

import {
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { useCallback, useRef, useState } from "react";
import { call, type InputOf, type OperationName, type OutputOf, read } from "./call";
import type { ApiError } from "./http";

type QueryOptions<Output> = Omit<UseQueryOptions<Output, ApiError>, "queryKey" | "queryFn">;

/** The result of a read-only operation. Its query key is `[name, workspace, input]`. */
export function useOperation<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  { workspace, ...options }: { workspace?: string } & QueryOptions<OutputOf<Name>> = {},
): UseQueryResult<OutputOf<Name>, ApiError> {
  return useQuery({
    queryKey: [name, workspace, input],
    queryFn: ({ signal }) => read(name, input, { workspace, signal }),
    ...options,
  });
}

export interface ActionOptions<Name extends OperationName> {
  workspace?: string;
  /** The reads to repeat afterwards; by default, all that are on screen. */
  refreshes?: readonly OperationName[];
  onSuccess?(output: OutputOf<Name>, input: InputOf<Name>): void;
  onError?(error: ApiError): void;
}

export type Action<Name extends OperationName> = UseMutationResult<
  OutputOf<Name>,
  ApiError,
  InputOf<Name>
> & {
  /** The latest progress message of the call under way. */
  progress: string | null;
  cancel(): void;
};

/** An operation that changes something: `action.mutate(input)` performs it. */
export function useAction<Name extends OperationName>(
  name: Name,
  { workspace, refreshes, onSuccess, onError }: ActionOptions<Name> = {},
): Action<Name> {
  const queries = useQueryClient();
  const [progress, setProgress] = useState<string | null>(null);
  const underWay = useRef<AbortController>(null);
  const lastSent = useRef<string>(null);
  const mutation = useMutation<OutputOf<Name>, ApiError, InputOf<Name>>({
    mutationFn: (input) => {
      underWay.current = new AbortController();
      const { signal } = underWay.current;
      return call(name, input, { workspace, signal, onProgress: setProgress });
    },
    onSuccess,
    onError,
    onSettled: () => {
      lastSent.current = null;
      setProgress(null);
      void queries.invalidateQueries({
        predicate: ({ queryKey }) => refreshes?.some((read) => read === queryKey[0]) ?? true,
      });
    },
  });
  // A double click arrives before the button is disabled, and is one request.
  const mutate: typeof mutation.mutate = useCallback(
    (...args) => {
      const sent = JSON.stringify(args[0]);
      if (lastSent.current === sent) return;
      lastSent.current = sent;
      mutation.mutate(...args);
    },
    [mutation.mutate],
  );
  return { ...mutation, mutate, progress, cancel: () => underWay.current?.abort() };
}

/** Names a request by what it asks, so that asking again after a lost reply does not do it twice. */
export function useRequestIds(): (asked: unknown) => string {
  const last = useRef({ asked: "", id: "" });
  return (asked) => {
    const text = JSON.stringify(asked);
    if (last.current.asked !== text) {
      last.current = { asked: text, id: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    return last.current.id;
  };
}
