import { readFileSync } from "node:fs";
import path from "node:path";
import { startManager } from "../rig/manager";
import { connect } from "../rig/mcp";
import { CLI, createRig, type Rig } from "../rig/rig";
import { type Fields, fieldsOfSchema, literal, note, REQUIRED, type Surface } from "./surface";

const ROLES = ["orchestrator", "planner", "worker", "integrator"];

function valuesOf({ argChoices, variadic }) {
  return [...(argChoices?.map(literal) ?? ["string"]), ...(variadic ? ["several"] : [])];
}

/** Arguments go by their position, since a caller never says their names. */
function commandsUnder(command, prefix: string[] = []): [string, Fields][] {
  const fields = note(new Map(), "", "command");
  for (const [index, argument] of command.arguments.entries()) {
    note(fields, `.${index + 1}`, ...valuesOf(argument), ...(argument.required ? [REQUIRED] : []));
  }
  for (const option of command.options) {
    const types = [
      ...(option.required ? [] : ["bare"]),
      ...(option.required || option.optional ? valuesOf(option) : []),
      ...(option.mandatory ? [REQUIRED] : []),
    ];
    for (const flag of [option.long, option.short]) if (flag) note(fields, `.${flag}`, ...types);
  }
  return command.names.flatMap((name) => [
    [[...prefix, name].join(" "), fields],
    ...command.commands.flatMap((each) => commandsUnder(each, [...prefix, name])),
  ]);
}

async function commands(rig: Rig) {
  const preload = JSON.stringify(path.resolve("test/released/print-commands.cjs"));
  await rig.spawn(["--version"], { env: { NODE_OPTIONS: `--require ${preload}` } }).ended;
  return commandsUnder(JSON.parse(rig.read("commands.json")));
}

function inputOf({ parameters = [], requestBody }) {
  const json = (content) => content["application/json"].schema;
  if (requestBody) return json(requestBody.content);
  const query = parameters.filter((each) => each.in === "query");
  return {
    type: "object",
    properties: Object.fromEntries(
      query.map(({ name, schema, content }) => [name, schema ?? json(content)]),
    ),
    required: query.filter(({ required }) => required).map(({ name }) => name),
  };
}

async function routes(rig: Rig) {
  await using manager = await startManager({ cli: CLI, home: rig.env.WEFT_HOME, cwd: rig.root });
  const { paths } = await manager.api("/api/openapi.json");
  return Object.entries(paths).flatMap(([route, methods]) =>
    Object.entries(methods).map(([method, operation]) => [
      `${method.toUpperCase()} ${route}`,
      fieldsOfSchema(inputOf(operation)),
    ]),
  );
}

async function tools(rig: Rig, role: string) {
  const { client } = await connect(rig, { role });
  const { tools } = await client.listTools();
  return tools.map(({ name, inputSchema }) => [`MCP ${role} ${name}`, fieldsOfSchema(inputSchema)]);
}

function settings() {
  const schema = readFileSync(path.join(CLI, "../../weft.schema.json"), "utf8");
  return [["weft.json", fieldsOfSchema(JSON.parse(schema))]];
}

/** Everything that the built Weft says it takes. */
export async function observeInputs(): Promise<Surface> {
  const rig = await createRig();
  const parts = [commands(rig), routes(rig), ...ROLES.map((role) => tools(rig, role)), settings()];
  return new Map((await Promise.all(parts)).flat());
}
