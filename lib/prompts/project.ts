import { folderOf } from "@/lib/run/lockstep/places";
import type { Inputs, Run } from "@/lib/run/state";
import { fenced } from "./fenced";

/** The spec as agents read it. That of a project's run ends with the contract. */
export function specText({ spec, contract }: Inputs): string | null {
  if (contract === undefined) return spec?.text ?? null;
  const heading = "The contract that all the project's repositories keep to:";
  return [...(spec ? [spec.text.trimEnd(), "---"] : []), heading, contract].join("\n\n");
}

export function projectView({ origin: { project }, inputs }: Run): Record<string, unknown> {
  if (!project) return {};
  const { own, repositories } = project;
  const others = repositories.flatMap(({ name }) => (name === own ? [] : name));
  return {
    contract: inputs.contract && fenced(inputs.contract, "markdown"),
    ofProject: own !== null && { own, others: others.join(", ") },
    sideBySide: own === null && {
      folders: others.map((name) => `\`${folderOf(name)}\``).join(", "),
    },
  };
}
