import { type Account, type BuiltInName, builtInAgent } from "@/lib/agents/catalog";
import { at, parseJson, textAt } from "@/lib/agents/streams/json";
import { printable } from "@/lib/printable";
import { counted, listed } from "@/lib/words";

export interface LoginState {
  state: "logged-in" | "not-logged-in" | "unknown";
  detail: string;
}

/** What a CLI's status command printed, and the environment it ran in. */
export interface LoginAnswer {
  code: number | null;
  stdout: string;
  stderr: string;
  env: Record<string, string>;
}

interface LoginCheck {
  /** Null for a CLI that has no status command. */
  args: string[] | null;
  read(answer: LoginAnswer): LoginState;
}

const MODEL_KEYS = [
  "ANTHROPIC_API_KEY",
  "OPENAI_API_KEY",
  "OPENROUTER_API_KEY",
  "GEMINI_API_KEY",
  "DEEPSEEK_API_KEY",
  "DASHSCOPE_API_KEY",
];

const NO_ANSWER: LoginState = { state: "unknown", detail: "It did not say if it is logged in." };

/** The exported variable that takes the place of the agent's own login, if there is one. */
export function payingKey(
  { keys }: Pick<Account, "keys">,
  env: Record<string, string | undefined>,
): string | undefined {
  return keys.find((name) => env[name]);
}

function paidByKey(name: BuiltInName, { env }: LoginAnswer): LoginState | null {
  const variable = payingKey(builtInAgent(name) ?? { keys: [] }, env);
  if (!variable) return null;
  const detail = `${variable} is exported, so that key pays, not a subscription. Unset it to use your login.`;
  return { state: "logged-in", detail };
}

function exportedKeys({ env }: LoginAnswer): string {
  const names = MODEL_KEYS.filter((name) => env[name]);
  return names.length > 0 ? ` An exported key pays if its model is chosen: ${listed(names)}.` : "";
}

function readClaude(answer: LoginAnswer): LoginState {
  const status = parseJson(answer.stdout);
  const loggedIn = at(status, "loggedIn");
  if (loggedIn === undefined) return NO_ANSWER;
  if (!loggedIn) return { state: "not-logged-in", detail: "Log in with `claude auth login`." };
  const service = textAt(status, "apiProvider");
  if (service && service !== "firstParty") {
    return { state: "logged-in", detail: `Your ${service} account pays.` };
  }
  const plan = textAt(status, "subscriptionType");
  const detail = plan ? `Your ${plan} plan pays.` : "Your login pays.";
  return paidByKey("claude", answer) ?? { state: "logged-in", detail };
}

function readCodex({ code, stdout, stderr, env }: LoginAnswer): LoginState {
  const said = stdout + stderr;
  if (/not logged in/i.test(said)) {
    const detail = "Log in with `codex login`, unless its config names another model provider.";
    return { state: "not-logged-in", detail };
  }
  if (code !== 0) return NO_ANSWER;
  const payer = /ChatGPT/.test(said) ? "Your ChatGPT plan" : "The API key it has stored";
  const unused = env.OPENAI_API_KEY ? ", not the exported OPENAI_API_KEY" : "";
  return { state: "logged-in", detail: `${payer} pays${unused}.` };
}

function readOpenCode(answer: LoginAnswer): LoginState {
  const stored = Number(/(\d+) credentials?/.exec(printable(answer.stdout + answer.stderr))?.[1]);
  if (stored > 0) {
    const detail = `It has ${counted(stored, "stored login")}.${exportedKeys(answer)}`;
    return { state: "logged-in", detail };
  }
  const detail = `It lists no stored login; a provider in its config may still work.${exportedKeys(answer)}`;
  return { state: "unknown", detail };
}

function cannotTell(answer: LoginAnswer): LoginState {
  return { state: "unknown", detail: `It has no way to check its login.${exportedKeys(answer)}` };
}

export const LOGIN_CHECKS: Record<BuiltInName, LoginCheck> = {
  claude: { args: ["auth", "status"], read: readClaude },
  codex: {
    args: ["login", "status"],
    read: (answer) => paidByKey("codex", answer) ?? readCodex(answer),
  },
  opencode: { args: ["auth", "list"], read: readOpenCode },
  qwen: { args: null, read: cannotTell },
  aider: { args: null, read: cannotTell },
  gemini: { args: null, read: cannotTell },
  copilot: { args: null, read: (answer) => paidByKey("copilot", answer) ?? cannotTell(answer) },
};
