import { printable } from "@/lib/printable";
import { type Exceptions, SANDBOX_MEANINGS } from "@/lib/sandbox/mode";
import { perform } from "@/server/operations/define";
import {
  changeSandbox,
  type SandboxOverview,
  showSandbox,
} from "@/server/operations/machine/sandbox";
import { cliContext, type JsonOption, present } from "./edge";

export type SandboxOptions = JsonOption & Partial<Exceptions> & { forget?: string[] };

function overviewText({ sandbox, why, allowWrite, allowRead }: SandboxOverview): string {
  const exceptions = [
    ...allowWrite.map((path) => `  write  ${path}`),
    ...allowRead.map((path) => `  read   ${path}`),
  ];
  const lines = [
    `Sandbox: ${sandbox}. ${SANDBOX_MEANINGS[sandbox]}`,
    ...(why ? [why] : []),
    exceptions.length > 0 ? "Exceptions for this repository:" : "No exceptions are stored.",
    ...exceptions,
  ];
  return printable(lines.join("\n"));
}

export async function presentSandbox({ json, ...changes }: SandboxOptions): Promise<void> {
  const isChange = Object.keys(changes).length > 0;
  const overview = await (isChange
    ? perform(changeSandbox, changes, cliContext())
    : perform(showSandbox, {}, cliContext()));
  present({ json }, overview, overviewText);
}
