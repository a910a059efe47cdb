import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { shellWord } from "@/lib/words";
import type { Rig } from "./rig";
import { resultBlock, type Steered } from "./steered";

/** Puts the rig's steered agent on its PATH under the name of a built-in one. */
export function installAs(rig: Rig, program: string) {
  const bin = path.join(rig.folder, "bin");
  mkdirSync(bin, { recursive: true });
  const script = `#!/bin/sh\nexec ${rig.agentCommand.map(shellWord).join(" ")}\n`;
  writeFileSync(path.join(bin, program), script, { mode: 0o755 });
  rig.env.PATH = `${bin}:${rig.env.PATH}`;
}

function step(cost: number, reason: string) {
  const part = { reason, cost, tokens: { input: 1000, output: 200 } };
  return `${JSON.stringify({ type: "step_finish", sessionID: "s", part })}\n`;
}

/** As OpenCode: one answer of 1,200 tokens. */
export function spend(agent: Steered, cost: number) {
  agent.print(step(cost, "tool-calls"));
}

/** As OpenCode: a file, a result, and a last answer of 1,200 tokens. */
export function finishSpending(agent: Steered, cost: number) {
  agent.write({ [`${agent.task}.txt`]: "done\n" });
  const result = JSON.stringify({ type: "text", part: { text: resultBlock() } });
  return agent.exit(0, `${result}\n${step(cost, "stop")}`);
}
