import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { json } from "node:stream/consumers";
import { APIS } from "./apis";
import { answerFor, type Conversation, type HttpError, type Script } from "./conversation";

/** A stand-in for a hosted model, on loopback. It answers as its script says. */
export interface ScriptedModel {
  port: number;
  /** The same server, for a CLI in a network namespace of its own. */
  socket: string;
  /** May be replaced between runs. */
  script: Script;
  /** Every request that offered tools. */
  conversations: Conversation[];
  close(): void;
}

function refuse(response: ServerResponse, { status, type, message, ...more }: HttpError): void {
  response.writeHead(status, { "content-type": "application/json", ...more.headers });
  response.end(JSON.stringify({ type: "error", error: { type, message, ...more.fields } }));
}

async function serve(model: ScriptedModel, request: IncomingMessage, response: ServerResponse) {
  const [route] = request.url.split("?");
  const api = Object.entries(APIS).find(([end]) => route.endsWith(end))?.[1];
  if (!api || request.method !== "POST") {
    return refuse(response, { status: 404, type: "not_found_error", message: "Not scripted" });
  }
  const body = await json(request);
  const name = body.model ?? /models\/(.*):/.exec(route)?.[1];
  const conversation = { ...api.read(body), model: name, body, headers: request.headers };
  // A request without tools is the CLI's own, such as for a title, and is no step of the script.
  const scripted = conversation.tools.length > 0;
  if (scripted) model.conversations.push(conversation);
  const step = scripted ? await model.script(conversation) : { text: "A scripted session" };
  if ("status" in step) return refuse(response, step);

  const id = randomBytes(8).toString("hex");
  const events = api.events(answerFor(step, conversation.tools), id, body.model);
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `${event}\n\n`).join(""));
}

export async function startModel(script: Script): Promise<ScriptedModel> {
  const listener = (request, response) =>
    serve(model, request, response).catch((error) =>
      refuse(response, { status: 400, type: "script_error", message: String(error.stack) }),
    );
  const folder = mkdtempSync(path.join(tmpdir(), "weft-model-"));
  const socket = path.join(folder, "socket");
  const servers = [
    createServer(listener).listen(0, "127.0.0.1"),
    createServer(listener).listen(socket),
  ];
  await Promise.all(servers.map((server) => once(server, "listening")));

  const model: ScriptedModel = {
    port: (servers[0].address() as AddressInfo).port,
    socket,
    script,
    conversations: [],
    close() {
      for (const server of servers) server.close().closeAllConnections();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return model;
}
