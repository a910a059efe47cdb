import type { z } from "zod";
import { inBrowserWords } from "@/lib/view/browser-words";
import type { operations } from "@/server/operations";
import type { OperationLine } from "@/server/web/operation-routes";
import { ApiError, fetchJson, NDJSON, readLines, request, UNREACHABLE } from "./http";

type AnyOperation = (typeof operations)[number];
type Named<Name> = Extract<AnyOperation, { name: Name }>;

export type OperationName = AnyOperation["name"];
export type InputOf<Name extends OperationName> = z.input<Named<Name>["input"]>;
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<Named<Name>["handler"]>>;

export interface CallOptions {
  /** The workspace's id, which a `repository` operation needs and a `machine` one must not get. */
  workspace?: string;
  onProgress?(message: string): void;
  /** Cancels the operation on the server. A write then rejects with the code `cancelled`. */
  signal?: AbortSignal;
}

export function workspacePath(workspace: string, rest: string): string {
  return `/api/workspaces/${encodeURIComponent(workspace)}/${rest}`;
}

function pathOf(name: OperationName, workspace: string | undefined): string {
  return workspace === undefined ? `/api/${name}` : workspacePath(workspace, name);
}

function queryOf(input: object): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(input)) {
    if (value === undefined) continue;
    query.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return query.size > 0 ? `?${query}` : "";
}

/** Performs a read-only operation. */
export function read<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  options: Omit<CallOptions, "onProgress"> = {},
): Promise<OutputOf<Name>> {
  const path = pathOf(name, options.workspace) + queryOf(input as object);
  return fetchJson(path, { signal: options.signal });
}

/** Performs any operation. One that changes something goes on if the tab closes. */
export async function call<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  { workspace, onProgress, signal }: CallOptions = {},
): Promise<OutputOf<Name>> {
  signal?.throwIfAborted();
  const response = await request(pathOf(name, workspace), { body: input, accept: NDJSON });
  for await (const line of readLines<OperationLine>(response)) {
    if ("result" in line) return line.result as OutputOf<Name>;
    if ("progress" in line) onProgress?.(inBrowserWords(line.progress));
    if ("call" in line) {
      const cancel = (): void => void request("/api/cancel", { body: line }).catch(() => {});
      if (signal?.aborted) cancel();
      else signal?.addEventListener("abort", cancel, { once: true });
    }
  }
  throw new ApiError(UNREACHABLE);
}
