import { stream } from "hono/streaming";
import { type Refusal, refusalOf } from "@/lib/refusal";
import { toJson } from "@/lib/to-json";
import { NDJSON, type RouteContext, whileConnected } from "./edge";

export type Send<Line> = (line: Line) => Promise<void>;

/**
 * Answers with one JSON value a line. `send` waits for a slow reader, and `signal` aborts when the
 * client goes away or its session ends. What `produce` throws becomes a last line, `{"error":…}`.
 */
export function ndjson<Line>(
  c: RouteContext,
  produce: (send: Send<Line>, signal: AbortSignal) => Promise<void>,
): Response {
  const signal = whileConnected(c);
  c.header("Content-Type", NDJSON);
  return stream(c, async (body) => {
    const send: Send<Line | { error: Refusal }> = async (line) => {
      if (!signal.aborted) await body.writeln(toJson(line));
    };
    const close = (): void => void body.close();
    signal.addEventListener("abort", close);
    try {
      await produce(send, signal);
    } catch (error) {
      await send({ error: refusalOf(error) });
    } finally {
      signal.removeEventListener("abort", close);
    }
  });
}
