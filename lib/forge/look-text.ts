import { roundsLeft } from "@/lib/run/delivery/pull-request";
import { allNeeds } from "@/lib/run/needs";
import { type Observed, standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { counted } from "@/lib/words";

interface Looked {
  url: string;
  state: "open" | "merged" | "closed";
  findings: readonly { title: string }[];
  mergesBase: boolean;
}

/** What a watch says after a look. It is the same for as long as there is no news. */
export function lookText(look: Looked, run: Run, observed: Observed): string {
  if (look.state !== "open") return `${look.url} was ${look.state}.`;
  const sent = [
    ...look.findings.map(({ title }) => `  ${title}`),
    ...(look.mergesBase ? ["  The conflict with the base"] : []),
  ];
  if (sent.length > 0) return ["Sent to the agents:", ...sent].join("\n");
  const stands = standing(run, observed);
  const needs = stands.state === "interrupted" ? [stands] : allNeeds(run, stands, observed.now);
  if (needs.length > 0)
    return needs.map(({ message, next }) => `${message}\nNext: ${next}`).join("\n");
  if (stands.state === "running") return "The run is working on the feedback.";
  return `Watching ${look.url}, with ${counted(roundsLeft(run), "round")} left.`;
}
