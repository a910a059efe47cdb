import { type Refusal, Refused } from "@/lib/refusal";
import { refusalForBrowser } from "@/lib/view/browser-words";
import { dropToken, isViewer, readToken } from "./token";

/** A refusal from the manager. `status` is 0 when there was no HTTP status to go with it. */
export class ApiError extends Refused {
  readonly status: number;

  constructor(refusal: Refusal, status = 0) {
    const { code, message, hint } = refusalForBrowser(refusal);
    super(code, message, hint);
    this.status = status;
  }
}

export const UNREACHABLE: Refusal = {
  code: "unreachable",
  message: "The manager does not answer.",
  hint: "Start it again with `weft manager`. Runs go on without it.",
};

/** The manager gave no reply, so a change may or may not have been made. A silent forge is not this. */
export function isUnanswered(error: unknown): boolean {
  return error instanceof ApiError && error.message === UNREACHABLE.message;
}

const LINK_ENDED: Refusal = {
  code: "link-expired",
  message: "This read-only link has ended.",
  hint: "Ask for a new one.",
};

export interface RequestOptions {
  /** Sent as JSON by POST. Without one, the request is a GET. */
  body?: unknown;
  accept?: string;
  signal?: AbortSignal;
}

export const NDJSON = "application/x-ndjson";

function lostConnection(signal: AbortSignal | undefined): never {
  signal?.throwIfAborted();
  throw new ApiError(UNREACHABLE);
}

/** The one place that sends the token, and it goes to our own API only. */
export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  if (!path.startsWith("/api/")) throw new Error(`${path} is not a path of the API.`);
  const { body, accept, signal } = options;
  const token = readToken();
  const response = await fetch(path, {
    method: body === undefined ? "GET" : "POST",
    headers: {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(accept && { Accept: accept }),
      ...(body !== undefined && { "Content-Type": "application/json" }),
    },
    body: body === undefined ? undefined : JSON.stringify(body),
    signal,
  }).catch(() => lostConnection(signal));
  if (response.ok) return response;

  const reply: { error?: Refusal } | null = await response.json().catch(() => null);
  if (reply?.error?.code === "not-signed-in") {
    if (isViewer()) throw new ApiError(LINK_ENDED, response.status);
    dropToken(token);
  }
  throw new ApiError(reply?.error ?? UNREACHABLE, response.status);
}

export async function fetchJson<Reply>(path: string, options: RequestOptions = {}): Promise<Reply> {
  return (await request(path, options)).json();
}

/** For images and downloads, whose tags cannot send the token. */
export async function fetchBlob(path: string, signal?: AbortSignal): Promise<Blob> {
  return (await request(path, { signal })).blob();
}

function isRefusalLine(line: unknown): line is { error: Refusal } {
  return typeof line === "object" && line !== null && Object.keys(line).join() === "error";
}

/** Yields each line of an NDJSON answer. A line that holds only `error` is thrown. */
export async function* readLines<Line>(
  response: Response,
  signal?: AbortSignal,
): AsyncGenerator<Line> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  try {
    while (reader) {
      const chunk = await reader.read().catch(() => lostConnection(signal));
      if (chunk.done) return;
      const texts = (unfinished + chunk.value).split("\n");
      unfinished = texts.pop() ?? "";
      for (const text of texts.filter(Boolean)) {
        const line: unknown = JSON.parse(text);
        if (isRefusalLine(line)) throw new ApiError(line.error);
        yield line as Line;
      }
    }
  } finally {
    reader?.cancel().catch(() => {});
  }
}

/** Follows an NDJSON route until it ends or `signal` aborts. */
export async function* stream<Line>(path: string, signal?: AbortSignal): AsyncGenerator<Line> {
  yield* readLines<Line>(await request(path, { accept: NDJSON, signal }), signal);
}
