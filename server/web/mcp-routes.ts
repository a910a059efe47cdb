import { randomUUID } from "node:crypto";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { Hono } from "hono";
import { z } from "zod";
import { Refused } from "@/lib/refusal";
import { SESSION_ROLES } from "@/lib/run/actors";
import { createMcpServer } from "@/server/mcp/server";
import { parseInput } from "@/server/operations/define";
import type { Session } from "./auth/sessions";
import { type Edge, type RouteContext, workspaceFolder } from "./edge";
import { confinePathInputs } from "./operation-guards";

/** Clients often go without a word. Past this many, the one that has been quiet longest is closed. */
const MOST_CLIENTS = 200;

const identity = z.object({
  role: z.enum(SESSION_ROLES).optional(),
  name: z.string().min(1).optional(),
});

interface Client {
  transport: WebStandardStreamableHTTPServerTransport;
  session: Session;
  workspace: string;
}

/** MCP by streamable HTTP: the tools of `weft mcp`, for one workspace. */
export function mcpRoutes(): Hono<Edge> {
  const clients = new Map<string, Client>();

  async function welcome(c: RouteContext, workspace: string): Promise<Client> {
    const cwd = workspaceFolder(workspace);
    const { session } = c.var;
    const server = createMcpServer({
      cwd,
      ...parseInput(identity, c.req.query()),
      guard: (operation, input) => confinePathInputs(cwd, operation, input),
    });
    const close = (): void => void server.close();
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized(id) {
        const [quietest] = clients.values();
        if (clients.size >= MOST_CLIENTS) void quietest?.transport.close();
        clients.set(id, client);
        session.ended.addEventListener("abort", close);
      },
    });
    const client: Client = { transport, session, workspace };
    server.onclose = () => {
      clients.delete(transport.sessionId ?? "");
      session.ended.removeEventListener("abort", close);
    };
    await server.connect(transport);
    return client;
  }

  function known(c: RouteContext, workspace: string, id: string): Client {
    const client = clients.get(id);
    if (client?.session !== c.var.session || client.workspace !== workspace) {
      throw new Refused("no-route", "That MCP session has ended.", "Connect again.");
    }
    clients.delete(id);
    clients.set(id, client);
    return client;
  }

  return new Hono<Edge>().all("/api/workspaces/:workspace/mcp", async (c) => {
    const workspace = c.req.param("workspace");
    const id = c.req.header("mcp-session-id");
    const { transport } = id ? known(c, workspace, id) : await welcome(c, workspace);
    return transport.handleRequest(c.req.raw);
  });
}
