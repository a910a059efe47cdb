import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Refused } from "@/lib/refusal";
import type { Session, Sessions } from "./auth/sessions";
import type { Edge } from "./edge";

const BODY_LIMIT_MB = 2;
const OPEN_ROUTES = ["POST /api/login", "POST /api/login/link"];
const LAUNCHER_ROUTES = "/api/manager/";

const VIEWED_OPERATIONS = ["job-log", "attempt-diff", "attempt-evidence", "report-facts"];

/** A new scope gets its routes here, and until then reaches none. Sockets ask here too. */
function mayReach({ scope, grant }: Session, path: string, read?: URLSearchParams): boolean {
  const at = (route: string): boolean => path === `/api/workspaces/${grant?.workspace}/${route}`;
  switch (scope) {
    case "owner":
      return !path.startsWith(LAUNCHER_ROUTES);
    case "launcher":
      return path.startsWith(LAUNCHER_ROUTES);
    case "mcp":
      return at("mcp");
    case "viewer":
      if (!read) return false;
      if (at(`runs/${grant?.run}/events`) || at(`runs/${grant?.run}/evidence`)) return true;
      return VIEWED_OPERATIONS.some(at) && read.getAll("run").join() === grant?.run;
  }
}

/** Refuses a name that was pointed at this machine from outside, and any other site's page. */
export function checkAddress(
  hosts: ReadonlySet<string>,
  request: { host: string | undefined; origin: string | undefined },
): void {
  const host = request.host?.toLowerCase() ?? "";
  if (!hosts.has(host)) {
    throw new Refused(
      "foreign-host",
      "The manager does not answer to this name.",
      "Use the URL that `weft manager` printed, or start it with `--allow-host NAME`.",
    );
  }
  const { origin } = request;
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    throw new Refused(
      "foreign-origin",
      "The request does not come from the manager's own pages.",
      "Open the URL that `weft manager` printed.",
    );
  }
}

/** `read` is the query of a GET. */
export function admit(
  sessions: Sessions,
  token: string,
  path: string,
  read?: URLSearchParams,
): Session {
  const session = sessions.find(token);
  if (!session) {
    throw new Refused(
      "not-signed-in",
      "You are not signed in.",
      "Sign in with POST /api/login, and send its token as `Authorization: Bearer TOKEN`.",
    );
  }
  if (mayReach(session, path, read)) return session;
  throw new Refused("out-of-scope", "This token cannot do that.", "Use a token that can.");
}

export function addressGate(hosts: ReadonlySet<string>): MiddlewareHandler<Edge> {
  return async (c, next) => {
    checkAddress(hosts, { host: c.req.header("host"), origin: c.req.header("origin") });
    await next();
  };
}

export function tokenGate(sessions: Sessions): MiddlewareHandler<Edge> {
  return async (c, next) => {
    if (!OPEN_ROUTES.includes(`${c.req.method} ${c.req.path}`)) {
      const token = c.req.header("authorization")?.match(/^Bearer +(\S+)$/i)?.[1] ?? "";
      const read = c.req.method === "GET" ? new URL(c.req.url).searchParams : undefined;
      c.set("session", admit(sessions, token, c.req.path, read));
    }
    await next();
  };
}

/** No HTML form can send this type, and no other site's script may without asking first. */
export const jsonWritesOnly: MiddlewareHandler<Edge> = async (c, next) => {
  const isRead = c.req.method === "GET" || c.req.method === "HEAD";
  // An MCP client ends its session by DELETE, with no body. No form can send that either.
  if (
    !isRead &&
    c.req.method !== "DELETE" &&
    !/^application\/json\s*(;|$)/i.test(c.req.header("content-type") ?? "")
  ) {
    throw new Refused(
      "not-json",
      "The body must be JSON.",
      "Send `Content-Type: application/json`.",
    );
  }
  await next();
};

export const smallBodiesOnly: MiddlewareHandler<Edge> = bodyLimit({
  maxSize: BODY_LIMIT_MB * 1024 * 1024,
  onError: (c) => {
    // The rest of the body goes unread, so the connection cannot be used again.
    c.header("Connection", "close");
    throw new Refused(
      "body-too-large",
      `The request is over the limit of ${BODY_LIMIT_MB} MB.`,
      "Put long text in a file in the workspace, and name the file.",
    );
  },
});
