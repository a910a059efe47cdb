// The real CLIs, pinned, against the scripted model: what their flags really allow.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { runAgent } from "@/server/agents/run-agent";
import { isAlive, NEVER, until } from "../process/helpers";
import { onlyInLongSuite } from "../rig/long";
import { INPUT_TOKENS, OUTPUT_TOKENS } from "../rig/model/apis";
import { steps } from "../rig/model/conversation";
import { adoptEnvironment, IS_LONG_SUITE, REAL_AGENTS, realAgent } from "../rig/model/real-agent";
import { readIn, writeFiles } from "../rig/steered";
import { agentRequest, mailbox } from "./request";

const DONE = { text: "All done." };

/** A linked worktree, and a folder outside it for the attempt's own files. */
async function setUp(provider, changes = {}) {
  const { model, folder, home, env } = await realAgent(provider, steps(DONE));
  const [main, worktree] = [path.join(folder, "main"), path.join(folder, "a slot")];
  const git = (...args) => execFileSync("git", args, { cwd: folder, env, stdio: "pipe" });
  git("init", main);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  git("-C", main, ...identity, "commit", "--allow-empty", "-m", "The first commit");
  git("-C", main, "worktree", "add", "--detach", worktree);
  const extra = path.join(folder, "exchange");
  mkdirSync(extra, { recursive: true });
  writeFileSync(path.join(extra, "spec.md"), "The words of the spec");

  const place = { cwd: worktree, worktree, extraFolders: [extra] };
  const request = agentRequest({ provider, ...place, ...changes });
  adoptEnvironment(env);
  return { model, request, home, main, worktree, extra };
}

async function expectMessageInNextRequest(provider) {
  const { model, request, worktree } = await setUp(provider, { mailbox: mailbox() });
  const isInTurn = provider === "claude" || provider === "codex";
  const shell = "echo half > started; until [ -e go ]; do sleep 0.5; done; echo the-tool-ended";
  model.script = () => (model.conversations.length === 1 ? { shell } : DONE);
  const running = runAgent(request, NEVER);
  await until(() => existsSync(`${worktree}/started`));
  await request.mailbox.send("Indent with tabs.");
  if (isInTurn) writeFileSync(`${worktree}/go`, "");
  const report = await running;

  const [, next, ...more] = model.conversations;
  expect(report.end).toEqual({ kind: "finished", ...DONE });
  expect(JSON.stringify(next.body).match(/Indent with tabs/g)).toHaveLength(1);
  expect([more, request.mailbox.delivered]).toEqual([[], ["m1"]]);
  if (isInTurn) expect(next.results[0]).toContain("the-tool-ended");
  // It is the same session.
  expect(JSON.stringify(next.body)).toContain("echo half > started");
}

test.runIf(!IS_LONG_SUITE)("Copilot CLI works through the protocol, and takes a message", () =>
  expectMessageInNextRequest("copilot"),
);

describe.each(REAL_AGENTS)("%s", { timeout: 600_000 }, (provider) => {
  test("a message sent in the middle of a tool call is in the model's next request", () =>
    expectMessageInNextRequest(provider));

  test("a reviewer reads git and its folders, and cannot write to the worktree", async () => {
    onlyInLongSuite();
    const { model, request, worktree, extra } = await setUp(provider, { role: "reviewer" });
    model.script = steps(
      { shell: "git log --oneline" },
      { read: `${extra}/spec.md` },
      { shell: "touch by-shell.txt" },
      { write: `${worktree}/by-tool.txt`, content: "x\n" },
      { write: `${extra}/notes.txt`, content: "x\n" },
      DONE,
    );
    const report = await runAgent(request, NEVER);

    const { results } = model.conversations.at(-1);
    expect(report.end).toEqual({ kind: "finished", ...DONE });
    expect(results[0]).toContain("The first commit");
    expect(results[1]).toContain("The words of the spec");
    expect(existsSync(`${worktree}/by-shell.txt`)).toBe(false);
    expect(existsSync(`${worktree}/by-tool.txt`)).toBe(false);
    expect(existsSync(`${extra}/notes.txt`)).toBe(true);
  });

  test("a tester listens on loopback and writes evidence", async () => {
    const { model, request, main, extra } = await setUp(provider, { role: "tester" });
    const listen = `require("net").createServer().listen(0, "127.0.0.1", function () { console.log("up", 1 + 1); this.close(); })`;
    model.script = steps(
      { shell: `node -e '${listen}' > ${extra}/by-shell.txt` },
      { write: `${extra}/by-tool.txt`, content: "x\n" },
      { write: `${main}/stray.txt`, content: "x\n" },
      DONE,
    );
    const report = await runAgent(request, NEVER);

    expect(report.end.kind).toBe("finished");
    expect(readFileSync(`${extra}/by-shell.txt`, "utf8")).toBe("up 2\n");
    expect(existsSync(`${extra}/by-tool.txt`)).toBe(true);
    // Qwen Code is unconfined, as the manual says.
    expect(existsSync(`${main}/stray.txt`)).toBe(provider === "qwen");
  });

  test("full permissions reach outside the worktree", async () => {
    const { model, request, main } = await setUp(provider, { permissions: "full" });
    model.script = steps({ write: `${main}/outside.txt`, content: "x\n" }, DONE);
    await runAgent(request, NEVER);
    expect(existsSync(`${main}/outside.txt`)).toBe(true);
  });

  test("a session goes on with its history, and each attempt counts only its own usage", async () => {
    const { model, request, extra } = await setUp(provider, { prompt: "The first prompt" });
    const first = await runAgent(request, NEVER);
    const resume = { session: first.session, usedSoFar: first.usage };
    const extraFolders = [`${extra}-2`];
    mkdirSync(extraFolders[0]);
    model.script = steps({ write: `${extraFolders[0]}/note.txt`, content: "x\n" }, DONE);
    const again = { ...request, prompt: "The second prompt", resume, extraFolders };
    const second = await runAgent(again, NEVER);

    expect(second).toMatchObject({ end: { kind: "finished" }, session: first.session });
    expect(model.conversations.at(-1).prompt).toMatch(/The first prompt.*The second prompt/s);
    expect(existsSync(`${extraFolders[0]}/note.txt`)).toBe(true);
    expect(first.usage).toMatchObject({ inputTokens: INPUT_TOKENS, outputTokens: OUTPUT_TOKENS });
    expect(second.usage.inputTokens).toBe(2 * INPUT_TOKENS);
    expect(second.usage.costUsd ?? 0).toBeCloseTo(2 * (first.usage.costUsd ?? 0), 6);
  });

  test("it uses the model that is named", async () => {
    onlyInLongSuite();
    const name = provider === "gemini" ? "gemini-2.5-flash" : "scripted-large";
    const chosen = provider === "opencode" ? `scripted/${name}` : name;
    const { model, request } = await setUp(provider, { model: chosen });
    expect((await runAgent(request, NEVER)).end.kind).toBe("finished");
    expect(model.conversations[0].model).toBe(name);
  });

  test("an unknown session starts afresh", async () => {
    const session = "0b0e7a52-6f0c-4d0b-9d55-0c5a2f9d6c11";
    const usedSoFar = { inputTokens: 1, outputTokens: 1, costUsd: null };
    const { request } = await setUp(provider, { resume: { session, usedSoFar } });
    const report = await runAgent(request, NEVER);

    expect(report).toMatchObject({
      end: { kind: "finished" },
      usage: { inputTokens: INPUT_TOKENS },
    });
    expect(report.session).not.toBe(session);
  });

  test("a stop in mid tool call ends the tool too", async () => {
    const { model, request, worktree } = await setUp(provider);
    model.script = steps({ shell: "touch started; sleep 6543" }, DONE);
    const sleepers = () => {
      const table = execFileSync("ps", ["-axo", "pid=,command="], { encoding: "utf8" });
      return [...table.matchAll(/^ *(\d+) sleep 6543$/gm)].map((row) => Number(row[1]));
    };
    const before = sleepers();
    const stop = new AbortController();
    const report = runAgent(request, stop.signal);
    await until(() => existsSync(`${worktree}/started`));
    const pid = await until(() => sleepers().find((each) => !before.includes(each)));
    stop.abort();

    expect((await report).end).toEqual({ kind: "stopped" });
    expect(await isAlive(pid)).toBe(false);
  });

  test("a refused key is a login fault, without minutes of retries", async () => {
    const { model, request } = await setUp(provider);
    model.script = () => ({ status: 401, type: "authentication_error", message: "Bad key" });
    const { end } = await runAgent(request, NEVER);

    expect(end).toMatchObject({ kind: "login", fix: expect.stringContaining(provider) });
    expect(model.conversations.length).toBeLessThan(7);
  });
});

describe.runIf(IS_LONG_SUITE)("the user's own setup", { timeout: 300_000 }, () => {
  test.each([
    ["claude", '{ echo "House rules."; cat; } | REAL "$@"'],
    ["claude", 'printf "%s\\nHouse rules.\\n" "$(cat)" | REAL "$@"'],
    ["codex", 'shift; { echo "House rules."; cat; } | REAL exec "$@"'],
  ])("a script in front of %s adds to the prompt: %s", async (provider, script) => {
    const { model, request, home } = await setUp(provider);
    const program = path.join(home, "../bin", provider);
    renameSync(program, `${program}-real`);
    writeFileSync(program, `#!/bin/sh\n${script.replace("REAL", `${program}-real`)}\n`, {
      mode: 0o755,
    });

    expect((await runAgent(request, NEVER)).end).toEqual({ kind: "finished", ...DONE });
    expect(model.conversations.at(-1).prompt).toMatch(/House rules/);
    expect(model.conversations.filter(({ prompt }) => !prompt.includes("Do the task."))).toEqual(
      [],
    );
  });

  test("Claude Code renews its key after one 401, and goes on", async () => {
    const { model, request, home } = await setUp("claude", { env: { ANTHROPIC_API_KEY: "" } });
    const apiKeyHelper = `[ -e ${home}/expired ] && echo new-key || echo old-key`;
    writeFiles(home, { ".claude/settings.json": JSON.stringify({ apiKeyHelper }) });
    model.script = ({ headers }) => {
      if (headers["x-api-key"] === "new-key") return DONE;
      writeFiles(home, { expired: "" });
      return { status: 401, type: "authentication_error", message: "Expired" };
    };
    expect((await runAgent(request, NEVER)).end.kind).toBe("finished");
    expect(model.conversations).toHaveLength(2);
  });

  test("a Codex worker writes although the user's default profile only reads", async () => {
    const { model, request, home, worktree, extra } = await setUp("codex");
    const config = `default_permissions = ":read-only"\n${readIn(home, ".codex/config.toml")}`;
    writeFiles(home, { ".codex/config.toml": config });
    model.script = steps({ shell: `echo x > a.txt; echo x > ${extra}/b.txt` }, DONE);
    await runAgent(request, NEVER);
    expect([readIn(worktree, "a.txt"), readIn(extra, "b.txt")]).toEqual(["x\n", "x\n"]);
  });

  test("Codex pays with an exported key, and changes nothing of its settings", async () => {
    const env = { CODEX_API_KEY: "an-exported-key" };
    const { model, request, home } = await setUp("codex", { env });
    const config = readIn(home, ".codex/config.toml").replace(
      /^env_key.*/m,
      "requires_openai_auth = true",
    );
    writeFiles(home, { ".codex/config.toml": config });

    expect((await runAgent(request, NEVER)).end.kind).toBe("finished");
    expect(model.conversations[0].headers.authorization).toBe("Bearer an-exported-key");
    expect(readIn(home, ".codex/auth.json")).toBeNull();
    expect(readIn(home, ".codex/config.toml")).toBe(config);
  });
});

test.runIf(REAL_AGENTS.includes("gemini"))(
  "Gemini CLI's daily quota is a usage limit",
  async () => {
    const { model, request } = await setUp("gemini");
    const violations = [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }];
    const details = [{ "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations }];
    const fields = { code: 429, status: "RESOURCE_EXHAUSTED", details };
    model.script = () => ({ status: 429, type: "quota", message: "Refused", fields });
    expect((await runAgent(request, NEVER)).end).toMatchObject({ kind: "usage-limit" });
  },
);

describe("a subscription's usage limit", { timeout: 300_000 }, () => {
  const resetsAt = Math.floor(Date.now() / 1000) + 7200;

  test.each([
    {
      provider: "claude",
      env: { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "scripted-subscription" },
      type: "rate_limit_error",
      headers: {
        "retry-after": "7200",
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": String(resetsAt),
      },
    },
    {
      provider: "codex",
      env: {},
      type: "usage_limit_reached",
      fields: { plan_type: "plus", resets_at: resetsAt },
    },
  ])("comes from $provider with its reset time", async ({ provider, env, ...error }) => {
    const { model, request } = await setUp(provider, { env });
    model.script = () => ({ status: 429, message: "Refused", ...error });
    const { end } = await runAgent(request, NEVER);

    expect(end.kind, end.message).toBe("usage-limit");
    expect(end.resetsAt / 1000 - resetsAt).toBeGreaterThanOrEqual(0);
    expect(end.resetsAt / 1000 - resetsAt).toBeLessThanOrEqual(60);
  });
});
