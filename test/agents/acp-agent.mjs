// An agent that speaks the Agent Client Protocol, and acts on the words in its prompt.
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";

const flags = process.argv.slice(2);
const sessionId = "session-1";
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (sessionUpdate, fields) =>
  send({ method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } });
const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });
let onReply;
let onCancel;

async function askToEdit(path) {
  const toolCall = { toolCallId: path, kind: "edit", title: "Write", locations: [{ path }] };
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({
    optionId: kind,
    name: kind,
    kind,
  }));
  send({
    id: path,
    method: "session/request_permission",
    params: { sessionId, toolCall, options },
  });
  const { outcome } = await new Promise((resolve) => {
    onReply = resolve;
  });
  update("tool_call_update", {
    toolCallId: path,
    status: "completed",
    rawOutput: outcome.optionId,
  });
}

function callTool(toolCallId, status) {
  update("tool_call", { toolCallId, kind: "execute", title: "make", status });
}

async function prompted({ prompt: [{ text }] }) {
  const usage = { totalTokens: 15, inputTokens: 10, outputTokens: 5 };
  if (text.includes("REFUSE")) throw { code: -32000, message: "Please sign in" };
  if (text.includes("DIE")) process.exit(3);
  if (text.includes("PONDER") && !existsSync("answer-now")) await new Promise(() => {});
  if (text.includes("LOOP")) for (let nth = 0; nth < 8; nth += 1) callTool(`${nth}`, "completed");
  if (/HANG|LOOP/.test(text) && !existsSync("answer-now")) {
    callTool("long", "in_progress");
    await new Promise((resolve) => {
      onCancel = resolve;
    });
    return { stopReason: "cancelled", usage };
  }
  for (const [, path] of text.matchAll(/EDIT (\S+)/g)) await askToEdit(path);
  update("of_a_later_version", {});
  update("usage_update", { used: 1, size: 2, cost: { amount: 0.5, currency: "USD" } });
  for (const piece of ["All ", "done."]) say(piece);
  return { stopReason: "end_turn", usage };
}

const model = { id: "brain", name: "Model", category: "model", type: "select", currentValue: "a" };
const opened = { configOptions: flags.includes("--one-model") ? [] : [{ ...model, options: [] }] };
const HANDLERS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  "session/new": () => ({ sessionId, ...opened }),
  "session/load"(params) {
    if (params.sessionId !== sessionId) throw { code: -32002, message: "No such session" };
    say("A replayed answer.");
    return opened;
  },
  "session/set_config_option": () => opened,
  "session/prompt": prompted,
  "session/cancel": () => onCancel(),
};

console.log("A banner that is no JSON");
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return onReply(result);
  appendFileSync("requests.jsonl", `${JSON.stringify({ method, ...params })}\n`);
  try {
    const answer = await HANDLERS[method](params);
    if (id !== undefined) send({ id, result: answer });
  } catch (error) {
    send({ id, error });
  }
});
