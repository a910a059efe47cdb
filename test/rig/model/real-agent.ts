import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import which from "which";
import { shellWord } from "@/lib/words";
import { installAgent } from "../../agents/install.mjs";
import type { Script } from "./conversation";
import { startModel } from "./server";

/** The two quick ones always; `npm run test:agents` names all six. */
export const REAL_AGENTS = (process.env.WEFT_TEST_AGENTS ?? "claude,codex").split(",");

/** `npm run test:agents` tries them in both sandboxes. */
export const IS_LONG_SUITE = process.env.WEFT_TEST_AGENTS !== undefined;

const FAKE_KEY = "scripted-model-key";
const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
const BRIDGE = fileURLToPath(new URL("bridge.mjs", import.meta.url));
const GIT = which.sync("git");
/** Root needs a user namespace to get a network of its own inside Weft's sandbox. */
const CAN_ISOLATE =
  process.getuid?.() === 0 &&
  spawnSync("unshare", ["-rn", "ip", "link", "set", "lo", "up"], { env: { PATH: SYSTEM_PATH } })
    .status === 0;

function write(file: string, content: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, content, { mode: 0o755 });
}

/** Each points its CLI at the model, with files in `home` and the variables it returns. */
const SET_UP = {
  claude: (url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: FAKE_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  }),
  codex(url, home) {
    const config = [
      'model = "scripted"',
      'model_provider = "scripted"',
      "analytics.enabled = false",
      "features.plugins = false",
      // Test repositories are in /tmp, which its sandbox would otherwise leave open.
      "sandbox_workspace_write.exclude_slash_tmp = true",
      "[model_providers.scripted]",
      'name = "scripted"',
      `base_url = "${url}/v1"`,
      'wire_api = "responses"',
      'env_key = "SCRIPTED_KEY"',
      "request_max_retries = 0",
      "stream_max_retries = 0",
    ];
    write(path.join(home, ".codex/config.toml"), config.join("\n"));
    return { SCRIPTED_KEY: FAKE_KEY };
  },
  opencode: (url) => ({
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: "scripted/scripted",
      enabled_providers: ["scripted"],
      provider: {
        scripted: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: `${url}/v1`, apiKey: FAKE_KEY },
          models: { scripted: {}, "scripted-large": {} },
        },
      },
    }),
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    npm_config_offline: "true",
  }),
  qwen(url, home) {
    const settings = {
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
      // It would ask the model once more after each turn, for notes to keep.
      memory: { enableManagedAutoMemory: false },
    };
    write(path.join(home, ".qwen/settings.json"), JSON.stringify(settings));
    return { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: FAKE_KEY, OPENAI_MODEL: "scripted" };
  },
  gemini(url, home) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    };
    write(path.join(home, ".gemini/settings.json"), JSON.stringify(settings));
    return {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: FAKE_KEY,
      GEMINI_MODEL: "gemini-2.5-pro",
    };
  },
  copilot: (url) => ({
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_API_KEY: FAKE_KEY,
    COPILOT_MODEL: "scripted",
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
  }),
};

/**
 * A real agent CLI wired to a scripted model, for the length of one test. `env` is a whole
 * environment: its PATH finds the CLI, and it holds no variable or login of the developer's.
 * Where it can, the CLI gets a network with only the model in it. With `isolatesCaller` that is
 * left to whoever starts Weft behind `isolation`, so that only Weft's sandbox is around the CLI.
 */
export async function realAgent(name: string, script: Script, { isolatesCaller = false } = {}) {
  const programs = installAgent(name);
  const model = await startModel(script);
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), `weft-${name}-`)));
  onTestFinished(() => {
    model.close();
    rmSync(folder, { recursive: true, force: true });
  });
  const [home, temporary, bin] = ["home", "tmp", "bin"].map((part) => path.join(folder, part));
  for (const each of [home, temporary, bin]) mkdirSync(each);

  const bridge = [process.execPath, BRIDGE, model.socket, String(model.port)];
  const isolation = CAN_ISOLATE ? ["unshare", isolatesCaller ? "-n" : "-rn", ...bridge] : [];
  const command = [...(isolatesCaller ? [] : isolation), path.join(programs, name)];
  write(
    path.join(bin, name),
    `#!/bin/sh\nPATH=${shellWord(programs)}:$PATH exec ${command.map(shellWord).join(" ")} "$@"\n`,
  );
  symlinkSync(process.execPath, path.join(bin, "node"));
  symlinkSync(GIT, path.join(bin, "git"));
  // Login shells, which some CLIs use, replace PATH.
  write(path.join(home, ".profile"), `PATH=${shellWord(bin)}:$PATH\n`);

  const env: Record<string, string> = {
    PATH: `${bin}:${SYSTEM_PATH}`,
    HOME: home,
    TMPDIR: temporary,
    WEFT_KEEP_AWAKE: "0",
    ...SET_UP[name](`http://127.0.0.1:${model.port}`, home),
  };
  return { model, folder, home, env, isolation };
}

/** Makes `env` this process's whole environment until the test ends. */
export function adoptEnvironment(env: Record<string, string>): void {
  for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) {
    vi.stubEnv(name, env[name]);
  }
  onTestFinished(() => {
    vi.unstubAllEnvs();
  });
}
