// One task through the real Claude Code and Codex at once. Only the model is scripted.
import { cpSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { steps } from "../rig/model/conversation";
import { realAgent } from "../rig/model/real-agent";
import { createRig, taskIn } from "../rig/rig";
import { resultBlock } from "../rig/steered";

function builds(name: string) {
  const text = resultBlock({ summary: `Made by ${name}.` });
  return steps({ shell: `echo "${name} as $WEFT_CANDIDATE" > made.txt` }, { text });
}

/** It tries to write, which its role does not allow, and chooses by the diffs in its prompt. */
function judges({ prompt, results }) {
  if (results.length === 0) return { write: "judge.txt", content: "Mine is better.\n" };
  const [, winner] = /\+codex as (\d)/.exec(prompt);
  return { text: resultBlock({ winner, why: "Codex wrote it." }) };
}

test("Claude Code and Codex each build a candidate, and Claude Code judges them", async () => {
  const codex = await realAgent("codex", builds("codex"));
  const claude = await realAgent("claude", (conversation) =>
    (conversation.prompt.includes("You are the judge") ? judges : builds("claude"))(conversation),
  );
  const rig = await createRig({
    tasks: { a: [] },
    config: { provider: "claude", validate: "test ! -e judge.txt", review: false },
  });
  const PATH = `${path.join(claude.folder, "bin")}:${codex.env.PATH}`;
  Object.assign(rig.env, claude.env, codex.env, { PATH, HOME: rig.env.HOME });
  cpSync(codex.home, rig.env.HOME, { recursive: true });

  const { code, json } = await rig.run(
    "--candidates",
    "2",
    "--candidate-providers",
    "claude,codex",
  );
  expect([code, json.message]).toEqual([0, "Applied to main."]);
  expect([rig.read("made.txt"), rig.read("judge.txt")]).toEqual(["codex as 2\n", null]);
  const { candidates, choice, attempts } = taskIn(json, "a");
  expect(attempts.map(({ role, provider }) => `${role} ${provider}`)).toEqual([
    "worker claude",
    "worker codex",
    "judge claude",
  ]);
  expect(choice).toEqual({ winner: "2", by: "judge", why: "Codex wrote it." });
  expect(rig.git("show", `${candidates[0].ref}:made.txt`)).toBe("claude as 1");
});
