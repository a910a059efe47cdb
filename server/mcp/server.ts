import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { pageOf } from "@/lib/compat/pages";
import { refusalOf } from "@/lib/refusal";
import { roleNamed, roleRefusal, rolesFor, TOOL_NAMES, type ToolName } from "@/lib/roles/policy";
import { SESSION_ROLES, type SessionRole } from "@/lib/run/actors";
import { toJson } from "@/lib/to-json";
import { version } from "@/package.json";
import { loadAgentsFile } from "@/server/config/load";
import { openRepository } from "@/server/git/repository";
import { operations } from "@/server/operations";
import { type Context, type Operation, parseInput, perform } from "@/server/operations/define";
import { SessionFiles } from "@/server/roles/session-files";
import { findOpenRun } from "@/server/store/open-run";

/** One client's connection. */
export interface Connection {
  cwd: string;
  /** Without one, a call is the orchestrator's, unless the hook says that a subagent makes it. */
  role?: SessionRole;
  /** Whose results it drains; by default the name that the client gives. */
  name?: string;
  /** Refuses input that this transport must not pass on. */
  guard?(operation: Operation, input: unknown): Promise<void>;
}

const INSTRUCTIONS = `Weft builds tasks in parallel git worktrees, and applies only what passed the project's gate to the user's branch.
To hand work over: dispatch_task, then wait_for_results until nothing is outstanding. Workers see only committed files.
To run a plan file: start_run, then wait_for_run.
The weft_* tools are for a session in which subagents take roles. Call weft_start only when the user asks for one.`;

const HEARTBEAT_MS = 15_000;

const TOOLS = Object.fromEntries(
  operations.flatMap((operation: Operation) => (operation.mcp ? [[operation.mcp, operation]] : [])),
) as Record<ToolName, Operation>;

const PAGED: readonly ToolName[] = ["run_status", "weft_read_graph", "list_runs"];
const pageInput = z.object({
  page: z
    .int()
    .min(1)
    .default(1)
    .describe("Long lists come newest first, in as many pages as `pages` says."),
});

function takesClient({ input }: Operation): boolean {
  return input instanceof z.ZodObject && "client" in input.shape;
}

function describe(name: ToolName): Tool {
  const { description, input, readOnly } = TOOLS[name];
  const {
    $schema: _,
    properties,
    ...schema
  } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  const { client: _client, ...shown } = properties ?? {};
  if (PAGED.includes(name)) Object.assign(shown, z.toJSONSchema(pageInput).properties);
  const roles = rolesFor(name);
  const isForSome = name.startsWith("weft_") && roles.length < SESSION_ROLES.length;
  return {
    name,
    description: isForSome ? `For the ${roles.join(" or the ")}. ${description}` : description,
    inputSchema: { ...schema, type: "object", properties: shown as Record<string, object> },
    annotations: { readOnlyHint: readOnly, openWorldHint: false },
  };
}

/** A fault in the file is for the tool that needs the file to report. */
async function managerContext(cwd: string): Promise<string | null> {
  try {
    const repository = await openRepository(cwd);
    return (await loadAgentsFile((findOpenRun(repository)?.repository ?? repository).cwd))
      .managerContext;
  } catch {
    return null;
  }
}

/** Clients show the model either the text or the structured content, so both hold everything. */
function reply(value: object, reminder: string | null, isError: boolean): CallToolResult {
  const json = toJson(value);
  const texts = [json, ...(reminder ? [reminder] : [])];
  return {
    content: texts.map((text) => ({ type: "text", text })),
    structuredContent: { ...JSON.parse(json), ...(reminder && { manager_context: reminder }) },
    isError,
  };
}

async function roleFor(
  { cwd, role }: Connection,
  tool: ToolName,
  input: unknown,
): Promise<SessionRole> {
  if (role || !roleRefusal("orchestrator", tool)) return role ?? "orchestrator";
  const files = new SessionFiles((await openRepository(cwd)).commonDir);
  return roleNamed(files.takeAnnouncement({ tool, input })) ?? "orchestrator";
}

async function call(
  connection: Connection,
  { name, client }: { name: ToolName; client: string | undefined },
  given: Record<string, unknown>,
  context: Omit<Context, "actor">,
): Promise<object> {
  const operation = TOOLS[name];
  const { page: _page, ...unpaged } = given;
  const { page } = parseInput(pageInput, PAGED.includes(name) ? given : {});
  const input = {
    ...(PAGED.includes(name) ? unpaged : given),
    ...(takesClient(operation) && { client }),
  };
  const role = await roleFor(connection, name, input);
  await connection.guard?.(operation, input);
  const actor = { kind: "client", role, name: client ?? "manager" } as const;
  return pageOf((await perform(operation, input, { ...context, actor })) as object, page);
}

/** Creating it reads nothing and starts nothing. */
export function createMcpServer(connection: Connection): Server {
  const { cwd } = connection;
  const server = new Server(
    { name: "weft", version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: TOOL_NAMES.map(describe) }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    const name = TOOL_NAMES.find((each) => each === params.name);
    if (!name) throw new McpError(ErrorCode.InvalidParams, `There is no tool "${params.name}".`);
    const client = connection.name ?? server.getClientVersion()?.name;

    const progressToken = params._meta?.progressToken;
    let step = 0;
    const tell = (message: string): void => {
      if (progressToken === undefined) return;
      const progress = { progressToken, progress: ++step, message };
      extra
        .sendNotification({ method: "notifications/progress", params: progress })
        .catch(() => {});
    };
    const notes: string[] = [];
    const progress = (message: string): void => {
      notes.push(message);
      tell(message);
    };
    const heartbeat = setInterval(() => tell("Still working."), HEARTBEAT_MS);
    const reminder = await managerContext(cwd);
    try {
      const value = await call(connection, { name, client }, params.arguments ?? {}, {
        cwd,
        signal: extra.signal,
        progress,
      });
      return reply({ ...value, ...(notes.length > 0 && { notes }) }, reminder, false);
    } catch (error) {
      return reply({ error: refusalOf(error) }, reminder, true);
    } finally {
      clearInterval(heartbeat);
    }
  });
  return server;
}
