import type { Account } from "@/lib/agents/catalog";
import { payingKey } from "@/lib/agents/login";
import type { AgentEnd } from "@/lib/agents/report";
import { resetTime } from "@/lib/agents/reset-time";
import type { Fault } from "@/lib/agents/streams/fact";
import { meaningOf } from "@/lib/agents/wordings";

type Variables = Record<string, string | undefined>;

function statusIn(message: string): number | null {
  const status = /(?:status:?|API Error:|HTTP|rejected) \(?(\d{3})\b/.exec(message)?.[1];
  return status ? Number(status) : null;
}

/** Logging in again does not help while an exported key takes the login's place. */
function fixFor(isCredit: boolean, account: Account, env: Variables): string {
  const { program, loginCommand } = account;
  const key = payingKey(account, env);
  if (key) {
    const mend = isCredit ? "Add credit to its account or raise its limit" : "Correct it";
    return `The API key in ${key} pays, and not ${program}'s own login. ${mend}, or unset ${key} to use the login.`;
  }
  return isCredit
    ? `The account that ${program} uses pays. Add credit to it or raise its limit, or log in to another with \`${loginCommand}\`.`
    : `Log in with \`${loginCommand}\`, or correct the API key that ${program} is set up with.`;
}

/** Tells the faults that waiting or a person can mend from a plain crash. */
export function classify(
  fault: Fault,
  account: Account,
  now: number,
  env: Variables = {},
): AgentEnd {
  const { message } = fault;
  switch (meaningOf(`${message} ${fault.code ?? ""}`, fault.status ?? statusIn(message))) {
    case "no-credit":
      return { kind: "login", message, fix: fixFor(true, account, env), isCredit: true };
    case "bad-login":
      return { kind: "login", message, fix: fixFor(false, account, env) };
    case "usage-limit":
      return { kind: "usage-limit", message, resetsAt: resetTime(message, now) };
    case "throttled":
      return { kind: "overloaded", message };
    case "cut-off":
      return { kind: "overloaded", message, isCutOff: true };
    case "own-fault":
      return { kind: "crashed", message };
    case null:
      return { kind: "crashed", message, isNew: true };
  }
}
