import { payingKey } from "@/lib/agents/login";
import type { Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { builtInOf } from "@/lib/run/attempts/agent-choice";
import { CREDENTIALS } from "@/lib/sandbox/places";
import { providersInUse } from "./preflight";

/** A key that was exported for something else is an expensive surprise in the morning. */
export function payerRemarks(settings: Settings, tasks: readonly Task[]): string[] {
  const isWithheld = (key: string): boolean =>
    settings.sandbox === "strict" && CREDENTIALS.some(({ variables }) => variables?.test(key));
  const names = new Set([settings.provider, ...providersInUse(settings, tasks)]);
  return [...names].flatMap((name) => {
    const agent = builtInOf(settings, name);
    const key = agent && payingKey(agent, process.env);
    if (!key || isWithheld(key)) return [];
    return `${key} is exported, so that key pays for ${agent.label}, and not its own login.`;
  });
}
