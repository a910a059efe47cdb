import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { type HttpBindings, serve } from "@hono/node-server";
import { type Context, Hono, type Next } from "hono";
import { etag } from "hono/etag";
import type { ForgeKind } from "@/lib/forge/forge";
import { gitOverHttp } from "./git-http";
import { githubApi } from "./github";
import { gitlabApi } from "./gitlab";
import { lfsApi } from "./lfs";
import { World } from "./world";

type Env = { Bindings: HttpBindings };

/** Stands in front of one request. Calling `next` lets the forge act on it. */
export type Fault = (c: Context<Env>, next: Next) => Response | undefined | Promise<unknown>;

/** A GitHub or a GitLab on loopback: its API, and real git over HTTP. */
export class FakeForge extends World {
  /** A token that may do everything. */
  readonly token = this.grant({ scopes: this.kind === "github" ? ["repo", "workflow"] : ["api"] });
  /** Each request as "METHOD /path?query", with the token it carried. */
  readonly seen: { line: string; host: string; secret: string | undefined; status?: number }[] = [];
  /** Its API and its git both answer 503. */
  down = false;
  /** Hears of each call of the API, once it has been answered. */
  onExchange?: (request: Request, response: Response) => Promise<void>;
  private readonly faults: { pattern: RegExp; fault: Fault }[] = [];
  private server?: Server;

  get host(): string {
    return new URL(this.url).host;
  }

  get apiUrl(): string {
    return `${this.url}/api/${this.kind === "github" ? "v3" : "v4"}`;
  }

  /** Applies a fault to the next request whose "METHOD /path?query" matches. */
  once(pattern: RegExp, fault: Fault): void {
    this.faults.push({ pattern, fault });
  }

  count(pattern: RegExp): number {
    return this.seen.filter(({ line }) => pattern.test(line)).length;
  }

  async listen(): Promise<void> {
    const app = new Hono<Env>();
    app.use(async (c, next) => {
      const { pathname, search, host } = new URL(c.req.url);
      const line = `${c.req.method} ${pathname}${search}`;
      const secret = c.req.header("authorization") ?? c.req.header("private-token");
      const seen: FakeForge["seen"][number] = { line, host, secret };
      this.seen.push(seen);
      if (this.down) return c.json({ message: "Service Unavailable" }, 503);
      const index = this.faults.findIndex(({ pattern }) => pattern.test(line));
      const [due] = index === -1 ? [] : this.faults.splice(index, 1);
      const reply = await (due ? due.fault(c, next) : next());
      if (reply instanceof Response) c.res = reply;
      seen.status = c.res.status;
    });
    app.use("/api/*", etag({ weak: true }), async (c, next) => {
      const request = this.onExchange && c.req.raw.clone();
      await next();
      if (request) await this.onExchange?.(request, c.res.clone());
    });
    app.route("/api", this.kind === "github" ? githubApi(this) : gitlabApi(this));
    app.get("/logs/:job", (c) => {
      const jobs = this.repositories.flatMap(({ jobs }) => jobs);
      return c.text(jobs.find(({ id }) => String(id) === c.req.param("job"))?.log ?? "");
    });
    app.route("/", lfsApi(this));
    app.all("/:path{.+\\.git/.+}", gitOverHttp(this));
    const options = { port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false };
    this.server = serve({ fetch: app.fetch, ...options }) as Server;
    await once(this.server, "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server?.close();
    this.server?.closeAllConnections();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function startForge(kind: ForgeKind): Promise<FakeForge> {
  const forge = new FakeForge(kind, mkdtempSync(path.join(tmpdir(), `weft-${kind}-`)));
  await forge.listen();
  return forge;
}

/** A repository's name on each forge; GitLab's is in a subgroup. */
export const NOTES = { github: "acme/notes", gitlab: "acme/tools/notes" };
