/** What a failure of an agent means for the work. */
export type Meaning =
  /** Credit or a spend cap: only a person can lift it. */
  | "no-credit"
  | "bad-login"
  /** It lifts by itself, in hours. */
  | "usage-limit"
  /** It lifts by itself, in minutes. */
  | "throttled"
  /** Sleep, or a connection that dropped or was never made. */
  | "cut-off"
  /** The task's or the setup's own, which waiting does not mend. */
  | "own-fault";

interface Row {
  means: Meaning;
  /** Regular expressions, in any letter case. */
  words: string[];
  status?(status: number): boolean;
}

/** How the CLIs and their services word a failure. The first row that fits counts. */
const WORDINGS: Row[] = [
  // These hold words of the rows below, and mean something else.
  { means: "own-fault", words: ["disk quota"] },
  {
    means: "throttled",
    words: ["not your usage limit", "process is refreshing it", "spend limit unavailable"],
  },
  {
    means: "no-credit",
    status: (status) => status === 402,
    words: [
      "credit balance",
      "insufficient[_ ](quota|credit|balance|funds)",
      "billing_error",
      "quota exceeded\\. check your plan",
      "out of (usage )?credits",
      "credits required",
      "spend(ing)? (cap|limit)",
      "shared budget",
      "individual usage limit",
      "to use codex with your chatgpt plan",
    ],
  },
  {
    means: "bad-login",
    status: (status) => status === 401,
    words: [
      "not (logged|signed) in",
      "/login",
      "(log|sign) ?in again",
      "login expired",
      "(invalid|incorrect)[_ ](api[_ ]key|auth token)",
      "api[_ ]key (is missing|not valid)",
      "apiKeyHelper",
      "authentication[_ ]?(error|failed|required)",
      "(failed to|could not resolve) authenticat",
      "oauth (token|session) (revoked|has expired|expired)",
      "credentials expired",
      "could not load .*credentials",
      "organization has (been )?disabled",
      "account is on hold",
      "missing environment variable",
      "ProviderAuthError",
      "no auth type",
    ],
  },
  {
    means: "usage-limit",
    words: [
      "usage[_ ]limit",
      "hit your [\\w -]*limit",
      "(hour|daily|weekly|session) limit",
      "out of extra usage",
      "\\bquota\\b",
    ],
  },
  {
    means: "cut-off",
    words: [
      "went to sleep",
      "connection (error|failed|refused|lost|closed|dropped|reset)",
      "(unable to|cannot|couldn.t|could not) connect",
      "(can.t|cannot) reach the api",
      "no (internet route|response from api)",
      "request timed out",
      "response (stalled|stopped arriving|never arrived|ended before)",
      "stream (disconnected|idle timeout|was malformed)",
      "error while reading the server response",
      "socket (is closed|hang up)",
      "fetch failed",
      "\\bE(CONNRESET|CONNREFUSED|NOTFOUND|TIMEDOUT|NETUNREACH|AI_AGAIN)\\b",
    ],
  },
  {
    means: "throttled",
    status: (status) => status === 429 || status >= 500,
    words: [
      "overloaded",
      "high (demand|load)",
      "at capacity",
      "rate[_ ]?limit",
      "too many requests",
      "temporarily (limiting|unavailable)",
      "server error",
      "empty or malformed response",
    ],
  },
  {
    means: "own-fault",
    status: (status) => [400, 404, 413].includes(status),
    words: [
      "too (long|large)",
      "context window",
      "maximum number of turns",
      "error_max_",
      "selected model",
      "usage policy",
      "ended its turn early",
    ],
  },
];

/** What a CLI prints as it dies of its flags, its settings, its install or its machine. */
const BAD_SETUP = [
  "(unknown|unrecognized|unexpected|invalid) (option|argument|flag|(sub)?command|value)",
  "^usage:",
  "config|settings",
  "cannot find (module|package)|SyntaxError|requires node",
  "command not found|no such file|permission denied|not permitted",
  "read-only file system|no space left|out of memory",
];

/** Such a fault strikes every agent at once too, and waiting does not mend it. */
export function isBadSetup(stderr: string): boolean {
  return new RegExp(BAD_SETUP.join("|"), "im").test(stderr);
}

const ROWS = WORDINGS.map((row) => ({ ...row, pattern: new RegExp(row.words.join("|"), "i") }));

/** Null for a failure that the table does not know. */
export function meaningOf(words: string, status: number | null): Meaning | null {
  const fits = (row: (typeof ROWS)[number]): boolean =>
    row.pattern.test(words) || (status !== null && row.status?.(status) === true);
  return ROWS.find(fits)?.means ?? null;
}
