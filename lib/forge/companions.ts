import type { Run } from "@/lib/run/state";
import { webLink } from "./forge";
import { inert } from "./markdown";

/** The part of a pull request's body that links the others of its project. */
export function companionsMarkdown({ origin: { project }, lockstep }: Run): string[] {
  if (!project || !lockstep.companions) return [];
  const { requests, verdict } = lockstep.companions;
  const lines = requests.map(({ name, url }, index) => {
    const link = webLink(url) ? `<${url}>` : "not open yet";
    return `${index + 1}. ${inert(name)}: ${name === project.own ? "this one" : link}`;
  });
  const order =
    requests.length > 1
      ? ["The feature spans these repositories. Merge them in this order:", lines.join("\n")]
      : ["The project's other repositories needed no change."];
  return [`## Part of ${inert(project.name)}`, ...order, verdict];
}
