import type { z } from "zod";
import { isObject } from "@/lib/json";
import { type Refusal, Refused, refuseFaults } from "@/lib/refusal";
import { roleRefusal, type ToolName } from "@/lib/roles/policy";
import { type Actor, type Capacity, forbidden, USERS } from "@/lib/run/actors";
import type { RunCommand } from "@/lib/run/commands";
import { loosensSandbox } from "@/lib/sandbox/mode";
import type { BaseChecks } from "@/server/driver/start/base-checks";
import { agentBehind, noteRefusal } from "./actor";

/** What an edge hands to every operation. */
export interface Context {
  /** The folder the operation is about: the CLI's working folder, or a workspace's root. */
  cwd: string;
  /** Who asks, as far as the edge knows. */
  actor: Actor;
  signal: AbortSignal;
  /** Tells whoever is waiting what is going on. */
  progress(message: string): void;
  /**
   * Must be given every command before it runs, and refuses those the user has not approved. The
   * CLI has none, since running `weft` in a repository is consent.
   */
  consent?(commands: readonly RunCommand[]): void;
  /** Refuses a file of the repository that is a link out of it, before an agent is given it. */
  checkFile?(file: string): Promise<void>;
  /** Lets the runs of a batch share one check of their base. */
  baseChecks?: BaseChecks;
  /** A run that it starts is one part of what a joint run delivers. */
  startsPart?: boolean;
}

export interface Operation<Input extends z.ZodType = z.ZodType, Output = unknown> {
  name: string;
  description: string;
  /** Its command, without the `weft`. */
  cli?: string;
  /** Its MCP tool. The tool's name says which roles of client may call it. */
  mcp?: ToolName;
  /**
   * Who else may call it: by default anyone if it only reads, and else the user and their own
   * agents.
   */
  callers?: readonly Capacity[];
  /** The inputs that name files. Over HTTP they must be inside the workspace. */
  paths?: readonly string[];
  /** `repository` operations act on `cwd`; `machine` ones ignore it. */
  scope: "repository" | "machine";
  /** It changes nothing, so HTTP serves it by GET. */
  readOnly: boolean;
  input: Input;
  /** Returns plain JSON, and throws `Refused` to refuse. */
  handler(input: z.output<Input>, context: Context): Promise<Output>;
}

export function defineOperation<const Name extends string, Input extends z.ZodType, Output>(
  operation: Operation<Input, Output> & { name: Name },
): Operation<Input, Output> & { name: Name } {
  return operation;
}

/** A value past a limit, in ordinary words. Anything else keeps the schema's or the validator's. */
function plainLimit(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "too_small" && issue.code !== "too_big") return undefined;
  const [side, limit] =
    issue.code === "too_small" ? ["least", issue.minimum] : ["most", issue.maximum];
  if (issue.origin !== "string" && issue.origin !== "array") {
    if (issue.inclusive) return `must be at ${side} ${limit}`;
    return `must be ${side === "least" ? "above" : "below"} ${limit}`;
  }
  if (side === "least" && limit === 1) return "must not be empty";
  const unit = issue.origin === "string" ? "characters" : "items";
  return `must have at ${side} ${limit.toLocaleString("en")} ${unit}`;
}

export function parseInput<Input extends z.ZodType>(
  schema: Input,
  input: unknown,
): z.output<Input> {
  const parsed = schema.safeParse(input, { error: plainLimit });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message,
  );
  throw new Refused("bad-input", problems.join("\n"), "Correct the input and try again.");
}

/** Refuses early, before any effect. What an operation then asks of a run is for `accept` to allow. */
function refusalOfCaller(operation: Operation, actor: Actor, input: unknown): Refusal | null {
  const { name, cli, mcp, readOnly, callers = USERS } = operation;
  const mayNot = forbidden(actor, cli ? `run \`weft ${cli}\`` : `call ${name}`);
  if (actor.kind !== "client") return readOnly || callers.includes(actor.kind) ? null : mayNot;
  const settings = isObject(input) && isObject(input.settings) ? input.settings : {};
  if ("permissions" in settings) {
    const hint = "Leave it out. The user can set WEFT_PERMISSIONS for the server.";
    return { code: "bad-input", message: "Only the user may set permissions.", hint };
  }
  if (loosensSandbox(settings)) {
    const hint = "Leave it out. The user can set WEFT_SANDBOX, or run `weft sandbox`.";
    return { code: "bad-input", message: "Only the user may loosen the sandbox.", hint };
  }
  return mcp ? roleRefusal(actor.role, mcp) : mayNot;
}

/** Checks the caller and the input, then runs the operation. Every edge comes through here. */
export async function perform<Input extends z.ZodType, Output>(
  operation: Operation<Input, Output>,
  input: z.input<Input>,
  context: Context,
): Promise<Output> {
  const run = isObject(input) && typeof input.run === "string" ? input.run : undefined;
  const actor = (!operation.readOnly && (await agentBehind(context.cwd, run))) || context.actor;
  const refusal = refusalOfCaller(operation, actor, input);
  if (refusal) await noteRefusal(context.cwd, actor, operation.cli ?? operation.name);
  refuseFaults([refusal]);
  return operation.handler(parseInput(operation.input, input), { ...context, actor });
}
