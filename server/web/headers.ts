import { createHash } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import type { Edge } from "./edge";

/** Inline styles are allowed because xterm.js injects them, and `blob:` for fetched screenshots. */
function contentPolicy(scriptHashes: readonly string[]): string {
  return [
    "default-src 'none'",
    ["script-src 'self'", ...scriptHashes].join(" "),
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** For a page of our own build: its inline scripts are allowed, each by its hash. */
export function pagePolicy(html: string): string {
  const scripts = [...html.matchAll(/<script\b[^>]*>(.*?)<\/script>/gs)].flatMap(
    ([, code]) => code || [],
  );
  const hash = (code: string): string => createHash("sha256").update(code).digest("base64");
  return contentPolicy(scripts.map((code) => `'sha256-${hash(code)}'`));
}

export const securityHeaders: MiddlewareHandler<Edge> = async (c, next) => {
  await next();
  if (!c.res.headers.has("Content-Security-Policy")) {
    c.header("Content-Security-Policy", contentPolicy([]));
  }
  if (c.req.path.startsWith("/api/") || !c.res.headers.has("Cache-Control")) {
    c.header("Cache-Control", "no-store");
  }
  c.header("X-Content-Type-Options", "nosniff");
  c.header("Referrer-Policy", "no-referrer");
  c.header("Cross-Origin-Resource-Policy", "same-origin");
  // A page that opens one of ours, as a previewed one could, gets no hold on its window.
  c.header("Cross-Origin-Opener-Policy", "same-origin");
};
