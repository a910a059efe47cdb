import { Gitlab } from "@gitbeaker/rest";
import type { ForgeAddress } from "@/lib/forge/forge";
import { MOST_PAGES, PAGE_SIZE } from "./client";
import type { Transport } from "./transport";

export const PAGES = { perPage: PAGE_SIZE, maxPages: MOST_PAGES };

export type GitlabApi = InstanceType<typeof Gitlab<false>>;

type RequesterFn = NonNullable<ConstructorParameters<typeof Gitlab<false>>[0]["requesterFn"]>;

interface RequestOptions {
  searchParams?: Record<string, unknown>;
  body?: Record<string, unknown>;
}

/** Gitbeaker names options in camel case, and leaves the conversion to its requester. */
function snakeCased(fields: Record<string, unknown> = {}): [string, unknown][] {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [
      name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      value,
    ]);
}

/**
 * Gitbeaker over our transport. Its own requester repeats a POST on 502, ignores `Retry-After`,
 * follows redirects with the token, and keeps the token in its errors.
 */
export function gitlabApi(address: ForgeAddress, token: string, transport: Transport): GitlabApi {
  const requesterFn = (resource: { url: string }) => {
    const send = (method: string) => async (endpoint: string, options?: RequestOptions) => {
      const url = new URL(endpoint, resource.url.replace(/\/?$/, "/"));
      for (const [name, value] of snakeCased(options?.searchParams)) {
        url.searchParams.set(name, String(value));
      }
      const response = await transport(url.href, {
        method,
        headers: { "private-token": token, "content-type": "application/json" },
        body: options?.body && JSON.stringify(Object.fromEntries(snakeCased(options.body))),
      });
      const isJson = response.headers.get("content-type")?.includes("json");
      return {
        status: response.status,
        headers: Object.fromEntries(response.headers),
        body: await (isJson ? response.json() : response.text()),
      };
    };
    const [get, post, put, patch] = ["GET", "POST", "PUT", "PATCH"].map(send);
    return { get, post, put, patch, delete: send("DELETE") };
  };
  return new Gitlab<false>({ host: address.webUrl, requesterFn: requesterFn as RequesterFn });
}
