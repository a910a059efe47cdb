import { connect } from "../rig/mcp";
import { type StoryRig, storyRig } from "./stories";
import { fieldsOfValue, note, type Surface } from "./surface";

/** The variables that Weft gives an agent. The others are inherited, or mark its processes. */
const isGiven = (name: string) =>
  /^(WEFT|RUAH)_/.test(name) && !/^WEFT_(MARK_|TEST_|HOME$)/.test(name);

const COMMAND_GROUPS = ["review", "forge", "pr", "task", "workflow", "install"];

/** Calls the built Weft over each edge, and notes the fields and the outcome of every answer. */
export async function startObserver() {
  const rig: StoryRig = await storyRig();
  const surface: Surface = new Map();
  function saw(name: string, value) {
    const fields = surface.get(name) ?? new Map();
    // A run's status as it moves on depends on timing, so its detail is taken where it is at rest.
    const isMoving = "waitingFor" in value && !/status|wait|PLAN/.test(name);
    if (isMoving) for (const key of Object.keys(value)) note(fields, `.${key}`, "any");
    else fieldsOfValue(value, fields);
    surface.set(name, fields);
    return value;
  }

  async function cli(line: string, ...more: string[]) {
    const words = line.split(" ");
    const { code, json } = await rig.weft(...words, ...more, "--json");
    const command = words.slice(0, COMMAND_GROUPS.includes(words[0]) ? 2 : 1).join(" ");
    return saw(`weft ${command} --json: exit ${code}`, json);
  }

  async function mcp(role: string) {
    const { raw } = await connect(rig, { role });
    return async (tool: string, input: object = {}) => {
      const { isError, structuredContent } = await raw(tool, input);
      return saw(`MCP ${tool}${isError ? ": error" : ""}`, structuredContent);
    };
  }

  /** A name without a leading slash is an operation of the rig's workspace. */
  async function http() {
    const manager = await rig.manager();
    const [{ id }] = await manager.api("/api/workspaces");
    const routeOf = (name: string, workspace: string) =>
      name.startsWith("/") ? `/api${name}` : `/api/workspaces/${workspace}/${name}`;
    async function call(name: string, query: string, body?: object) {
      const response = await manager.request(routeOf(name, id) + query, body);
      const route = `${body ? "POST" : "GET"} ${routeOf(name, "{workspace}")}`;
      return saw(`${route}: ${response.status}`, await response.json());
    }
    return {
      manager,
      workspace: id,
      get: (name: string, query: object = {}) => call(name, `?${new URLSearchParams(query)}`),
      post: (name: string, body: object = {}) => call(name, "", body),
    };
  }

  function finish() {
    for (const { role, env, context } of rig.seen) {
      saw(`${role}: WEFT_CONTEXT`, context);
      saw(
        `${role}: environment`,
        Object.fromEntries(Object.entries(env).filter(([name]) => isGiven(name))),
      );
    }
    return surface;
  }
  return { rig, saw, cli, mcp, http, finish };
}

export type Observer = Awaited<ReturnType<typeof startObserver>>;
