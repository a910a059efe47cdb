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
import { isObject } from "@/lib/json";
import { orThrow, Refused, refusalOf } from "@/lib/refusal";
import {
  roleNamed,
  roleRefusal,
  rolesFor,
  SESSION_ROLES,
  type SessionRole,
  TOOL_NAMES,
  type ToolName,
} from "@/lib/roles/policy";
import { loosensSandbox } from "@/lib/sandbox/mode";
import { toJson } from "@/lib/to-json";
import { version } from "@/package.json";
import { loadAgentsFile } from "@/server/config/load";
import { openRepository } from "@/server/git/repository";
import { type Context, type Operation, perform } from "@/server/operations/define";
import { SessionFiles } from "@/server/roles/session-files";
import { findOpenRun } from "@/server/store/open-run";
import { TOOLS } from "./tools";

/** One client's connection. */
export interface Connection {
  cwd: string;
  /** Without one, a call is the orchestrator's, unless the hook says that a subagent makes it. */
  role?: SessionRole;
  /** Whose results it drains; by default the name that the client gives. */
  name?: string;
  /** Refuses input that this transport must not pass on. */
  guard?(input: unknown): Promise<void>;
}

const INSTRUCTIONS = `Weft builds tasks in parallel git worktrees, and applies only what passed the project's gate to the user's branch.
To hand work over: dispatch_task, then wait_for_results until nothing is outstanding. Workers see only committed files.
To run a plan file: start_run, then wait_for_run.
The weft_* tools are for a session in which subagents take roles. Call weft_start only when the user asks for one.`;

const HEARTBEAT_MS = 15_000;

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
  name: ToolName,
  input: Record<string, unknown>,
  context: Context,
): Promise<object> {
  const refusal = roleRefusal(await roleFor(connection, name, input), name);
  if (refusal) orThrow({ ok: false, refusal });
  if (isObject(input.settings) && "permissions" in input.settings) {
    const hint = "Leave it out. The user can set WEFT_PERMISSIONS for the server.";
    throw new Refused("bad-input", "Only the user may set permissions.", hint);
  }
  if (isObject(input.settings) && loosensSandbox(input.settings)) {
    const hint = "Leave it out. The user can set WEFT_SANDBOX, or run `weft sandbox`.";
    throw new Refused("bad-input", "Only the user may loosen the sandbox.", hint);
  }
  await connection.guard?.(input);
  return (await perform(TOOLS[name], input, context)) as object;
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
    const input = { ...params.arguments, ...(takesClient(TOOLS[name]) && { client }) };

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
      const value = await call(connection, name, input, { cwd, signal: extra.signal, progress });
      return reply({ ...value, ...(notes.length > 0 && { notes }) }, reminder, false);
    } catch (error) {
      return reply({ error: refusalOf(error) }, reminder, true);
    } finally {
      clearInterval(heartbeat);
    }
  });
  return server;
}
