import type { Refusal } from "@/lib/refusal";
import { duration } from "@/lib/words";
import { FORGE_WORDS, type ForgeAddress, newTokenUrl, webLink } from "./forge";

/** An answer from a forge that was not a success. */
export interface FailedReply {
  status: number;
  headers: Headers;
  /** Its `message`, `error` and `errors`, as one line. */
  text: string;
}

function wordsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(wordsIn);
  if (typeof value !== "object" || value === null) return [];
  const fields = value as Record<string, unknown>;
  if (typeof fields.message === "string") return [fields.message];
  if (typeof fields.field === "string") return [`${fields.field} is ${fields.code}`];
  return Object.entries(fields).map(([field, faults]) => `${field} ${wordsIn(faults).join(", ")}`);
}

/** The forges put the cause in different places, and GitHub's `message` often only hints at it. */
export function errorText(body: unknown): string {
  const { message, error, errors } = (body ?? {}) as Record<string, unknown>;
  return wordsIn([message, error, errors]).join(": ").slice(0, 500);
}

/** How long the forge wants us to wait, or null if this reply is not about a rate limit. */
export function rateLimitWait({ status, headers, text }: FailedReply, now: number): number | null {
  if (status !== 403 && status !== 429) return null;
  const retryAfter = headers.get("retry-after");
  if (retryAfter && /^\d+$/.test(retryAfter)) return Number(retryAfter) * 1000;
  const reset = Number(headers.get("x-ratelimit-reset"));
  if (headers.get("x-ratelimit-remaining") === "0" && reset > 0) {
    return Math.max(1000, reset * 1000 - now);
  }
  return status === 429 || /rate limit/i.test(text) ? 60_000 : null;
}

export function reconnectHint(address: ForgeAddress): string {
  return `Make a token at ${newTokenUrl(address)} and connect again, in Settings or with \`weft forge connect ${address.kind}\`.`;
}

const BY_TEXT: [pattern: RegExp, code: string, hint: string][] = [
  [/already exists/i, "already-exists", "Try again: Weft will find it and take it over."],
  [/no commits between/i, "no-commits", "The base already holds this work. Fetch to see it."],
  [/draft pull requests are not supported/i, "no-drafts", "Open it without the draft option."],
  [/head is invalid/i, "head-missing", "The forge does not see the pushed branch yet. Try again."],
  [/base is invalid/i, "base-missing", "Push the base branch, or choose another with `--base`."],
  [/too long/i, "too-long", "Shorten the title or the body, and try again."],
];

export function explainReply(address: ForgeAddress, reply: FailedReply, now: number): Refusal {
  const { status, headers, text } = reply;
  const forge = `${FORGE_WORDS[address.kind].name} at ${address.host}`;
  const said = text ? `: ${text}` : ` with status ${status}.`;
  const wait = rateLimitWait(reply, now);
  if (wait !== null) {
    const message = `${forge} is limiting this token's requests.`;
    return { code: "rate-limited", message, hint: `Try again in ${duration(wait)}.` };
  }
  if (status === 401) {
    const message = `${forge} did not accept the token. It is mistyped, expired or revoked.`;
    return { code: "bad-token", message, hint: reconnectHint(address) };
  }
  if (status === 403 && headers.has("x-github-sso")) {
    const page = webLink(/url=(\S+)/.exec(headers.get("x-github-sso") ?? "")?.[1]);
    return {
      code: "sso",
      message: "The organization needs this token to be authorized for single sign-on.",
      hint: `Authorize it at ${page ?? `${address.webUrl}/settings/tokens`}, then try again.`,
    };
  }
  if (status === 403) {
    const needs =
      address.kind === "github"
        ? "the repo scope, or write access to Contents and Pull requests"
        : "the api scope and the Developer role";
    return {
      code: "forbidden",
      message: `${forge} does not allow this token to do that${said}`,
      hint: `It needs ${needs}. ${reconnectHint(address)}`,
    };
  }
  if (status === 404 || status === 410) {
    return {
      code: "not-found",
      message: `${forge} has no such thing, or hides it from this token.`,
      hint: "Check the name, and that the token's account has access to the repository.",
    };
  }
  if (status >= 500) {
    const message = `${forge} failed${said}`;
    return { code: "forge-down", message, hint: "Nothing was lost. Try again in a moment." };
  }
  const [, code = "forge-refused", hint = "Correct what it names, and try again."] =
    BY_TEXT.find(([pattern]) => pattern.test(text)) ?? [];
  return { code, message: `${forge} refused${said}`, hint };
}

const NO_ANSWER =
  /Could not resolve host|(Failed|Couldn't) (to )?connect|Connection (refused|reset|timed out)|Empty reply|Operation too slow|hung up unexpectedly/i;

/** Says why git could not clone, fetch or push, from what it printed. */
export function explainGit(action: string, output: string, address: ForgeAddress | null): Refusal {
  const cause = output
    .split(/[\r\n]+/)
    .filter((line) => /^(fatal|error|remote|ssh|git@\S+|!):?\s|^Host key/.test(line))
    .filter((line) => !/\d+% \(|objects:|^remote: Total/.test(line))
    .slice(-4)
    .join("\n");
  const because = (code: string, hint: string): Refusal => ({
    code,
    message: `Could not ${action}.\n${cause || output.trim().slice(-400)}`,
    hint,
  });
  if (/create or update workflow/i.test(output) && address) {
    return because(
      "workflow-scope",
      `The token needs the workflow scope. ${reconnectHint(address)}`,
    );
  }
  if (/\((non-fast-forward|fetch first)\)/.test(output)) {
    return because("diverged", "The branch moved on the forge. Weft never forces: try again.");
  }
  if (/protected branch|hook declined|repository rule/i.test(output)) {
    return because("push-declined", "Meet the rule it names, or ask an admin of the repository.");
  }
  if (/Permission to \S+ denied|not allowed to push/i.test(output)) {
    const hint = "Without write access, fork it and add your fork with `git remote add fork URL`.";
    return because("git-auth", hint);
  }
  if (/Authentication failed|could not read (Username|Password)|error: 40[13]/.test(output)) {
    const connect = "Check the URL. If it is private, connect its forge in Settings.";
    return because("git-auth", address ? reconnectHint(address) : connect);
  }
  if (/Permission denied \(|Host key verification/.test(output)) {
    return because("git-auth", "Get ssh to this host working in a terminal, or use https.");
  }
  if (/not found|does not appear to be a git repository/i.test(output)) {
    return because("not-found", "Check the URL, and that your account has access to it.");
  }
  if (/certificate/i.test(output)) {
    return because("certificate", "For a private certificate authority, set git's http.sslCAInfo.");
  }
  if (/error: (429|5\d\d)|HTTP (429|5\d\d)/.test(output)) {
    return because("forge-down", "Nothing was lost. Try again in a moment.");
  }
  if (NO_ANSWER.test(output)) {
    return because("unreachable", "Check the address and your network, then try again.");
  }
  return because("git-failed", "Check the address and your network, then try again.");
}
