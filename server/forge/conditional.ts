import { LRUCache } from "lru-cache";

interface Kept {
  headers: Headers;
  text: string;
}

const MOST_CHARACTERS = 32_000_000;

const kept = new LRUCache<string, Kept>({
  maxSize: MOST_CHARACTERS,
  sizeCalculation: ({ text }, key) => text.length + key.length,
});

/** When a list grows past its last page, that page stays the same, and only its `Link` changes. */
function isFullLastPage(url: string, { headers, text }: Kept): boolean {
  const size = Number(new URL(url).searchParams.get("per_page"));
  if (!size || headers.get("link")?.includes('rel="next"')) return false;
  const body: unknown = JSON.parse(text);
  return Array.isArray(body) && body.length >= size;
}

function replay(earlier: Kept, news: Headers): Response {
  const headers = new Headers(earlier.headers);
  for (const [name, value] of news) if (!name.startsWith("content-")) headers.set(name, value);
  return new Response(earlier.text, { headers });
}

/**
 * Asks for what this process has read before only if it has changed. GitHub does not count the
 * answer "not modified" against a token's rate limit.
 */
export async function conditionally(
  url: string,
  init: RequestInit,
  token: string,
  send: (init: RequestInit) => Promise<Response>,
): Promise<Response> {
  if (init.method !== "GET") return send(init);
  const key = `${token} ${url}`;
  const earlier = kept.get(key);
  const headers = new Headers(init.headers);
  if (earlier) headers.set("if-none-match", earlier.headers.get("etag") ?? "");
  const response = await send({ ...init, headers });
  if (earlier && response.status === 304) return replay(earlier, response.headers);

  const isJson = response.headers.get("content-type")?.includes("json");
  if (response.status !== 200 || !isJson || !response.headers.has("etag")) return response;
  const fresh = { headers: response.headers, text: await response.text() };
  if (isFullLastPage(url, fresh)) kept.delete(key);
  else kept.set(key, fresh);
  return new Response(fresh.text, response);
}
