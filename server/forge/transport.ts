import { setTimeout as delay } from "node:timers/promises";
import { redact } from "@/lib/agents/redact";
import { isLoopback } from "@/lib/forge/address";
import { errorText, explainReply, type FailedReply, rateLimitWait } from "@/lib/forge/errors";
import type { ForgeAddress } from "@/lib/forge/forge";
import { messageOf, type Refusal, Refused } from "@/lib/refusal";
import { duration } from "@/lib/words";
import { conditionally } from "./conditional";

export interface Waiter {
  signal: AbortSignal;
  progress(message: string): void;
}
export type Transport = (url: string, init: RequestInit) => Promise<Response>;

/** It holds no request or response, since those hold the token. */
export class ForgeError extends Refused {
  constructor(
    { code, message, hint }: Refusal,
    /** When the forge will answer again, if it has said. */
    readonly retryAt: number | null = null,
  ) {
    super(code, message, hint);
  }
}

const PAUSE_MS = 5000;

/** How long to wait before asking again; null unless the fault is one that passes by itself. */
export function pauseAfter(error: unknown): number | null {
  if (!failedWith(error, "rate-limited", "forge-down", "unreachable")) return null;
  const retryAt = error instanceof ForgeError ? error.retryAt : null;
  return retryAt === null ? PAUSE_MS : Math.max(0, retryAt - Date.now());
}

export function failedWith(error: unknown, ...codes: string[]): error is Refused {
  return error instanceof Refused && codes.includes(error.refusal.code);
}

/** For `.catch`: the value to use when the forge hides a thing or does not have it. */
export function ifHidden<Value>(fallback: Value, tell?: () => void): (error: unknown) => Value {
  return (error) => {
    if (!failedWith(error, "forbidden", "not-found")) throw error;
    tell?.();
    return fallback;
  };
}

const TIMEOUT_MS = 30_000;
const LONGEST_WAIT_MS = 60_000;
const MOST_TRIES = 3;
const MOST_REDIRECTS = 4;

function unreachable(address: ForgeAddress, error: unknown): ForgeError {
  const cause = messageOf((error as Error).cause ?? error) || "the connection failed";
  return new ForgeError({
    code: "unreachable",
    message: `No answer from ${address.host}: ${cause}`,
    hint: /certificate/i.test(cause)
      ? "For a private certificate authority, set NODE_EXTRA_CA_CERTS to its file."
      : "Check the address and your network, then try again.",
  });
}

function elsewhere(address: ForgeAddress, url: URL): ForgeError {
  return new ForgeError({
    code: "redirected",
    message: `${address.host} sent Weft on to ${url.origin}, where the token may not go.`,
    hint: "If the forge has moved, connect it at its new address.",
  });
}

/** Job logs are kept on other hosts, behind signed links that need no token. */
function isLogDownload(from: URL, to: URL): boolean {
  const isSafe = to.protocol === "https:" || (isLoopback(from) && isLoopback(to));
  return isSafe && /\/jobs\/\d+\/(logs|trace)$/.test(from.pathname);
}

/**
 * The one way either client reaches its forge. It keeps the token on one origin, waits when told
 * to, never repeats a write that may have happened, and turns every failure into a `ForgeError`.
 */
export function createTransport(address: ForgeAddress, token: string, waiter: Waiter): Transport {
  const { origin } = new URL(address.apiUrl);

  async function exchange(url: URL, init: RequestInit): Promise<Response> {
    // Read again below, which also keeps Node from collecting it before it fires.
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const signal = AbortSignal.any([waiter.signal, timeout]);
    try {
      const response = await fetch(url, { ...init, signal, redirect: "manual" });
      // Read here, so that a reply that breaks off fails like one that never came.
      const body = await response.arrayBuffer();
      return new Response(body.byteLength > 0 ? body : null, response);
    } catch (error) {
      waiter.signal.throwIfAborted();
      throw unreachable(address, timeout.aborted ? `gave up after ${duration(TIMEOUT_MS)}` : error);
    }
  }

  async function follow(url: URL, init: RequestInit, redirects = 0): Promise<Response> {
    if (url.origin !== origin) throw elsewhere(address, url);
    const response = await exchange(url, init);
    const location = response.headers.get("location");
    const isRedirect = response.status >= 300 && response.status < 400;
    if (!isRedirect || !location || redirects === MOST_REDIRECTS) return response;
    const next = new URL(location, url);
    if (next.origin !== origin && isLogDownload(url, next)) return exchange(next, {});
    return follow(next, init, redirects + 1);
  }

  return async (url, init) => {
    for (let tries = 1; ; tries++) {
      const response = await conditionally(url, init, token, (asked) =>
        follow(new URL(url), asked),
      );
      if (response.ok) return response;
      const { status, headers } = response;
      const text = redact(errorText(await response.json().catch(() => null)), [token]);
      const reply: FailedReply = { status, headers, text };
      const limitWait = rateLimitWait(reply, Date.now());
      const isPassing = status >= 502 && status <= 504 && init.method === "GET";
      const wait = limitWait ?? (isPassing ? 300 * tries : null);
      if (wait === null || wait > LONGEST_WAIT_MS || tries === MOST_TRIES) {
        const retryAt = limitWait === null ? null : Date.now() + limitWait;
        throw new ForgeError(explainReply(address, reply, Date.now()), retryAt);
      }
      if (limitWait !== null) waiter.progress(`${address.host} asks to wait ${duration(wait)}`);
      await delay(wait, undefined, { signal: waiter.signal });
    }
  };
}
