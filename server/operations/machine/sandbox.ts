import { z } from "zod";
import { Refused, refuseFaults } from "@/lib/refusal";
import { type Exceptions, joinExceptions, type SandboxInForce } from "@/lib/sandbox/mode";
import { listed } from "@/lib/words";
import { loadSettings } from "@/server/config/load";
import { missingPathFault, sandboxFault } from "@/server/driver/start/choose-sandbox";
import { openRepository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { absolutePaths } from "@/server/operations/runs/run-input";
import { storedExceptions, storeExceptions } from "@/server/workshop/sandbox/exceptions";
import { defaultOnThisMachine } from "@/server/workshop/sandbox/probe";

export interface SandboxOverview extends Exceptions {
  /** What a run that starts here gets, unless a flag says otherwise. */
  sandbox: SandboxInForce;
  /** Why there is none, with the cure. */
  why: string | null;
}

async function overviewIn(cwd: string): Promise<SandboxOverview> {
  const repository = await openRepository(cwd);
  const { settings } = await loadSettings(repository.cwd, {});
  const exceptions = storedExceptions(repository);
  const fault = sandboxFault(settings);
  if (fault)
    return { sandbox: "unavailable", why: `${fault.message} ${fault.hint}`, ...exceptions };
  if (settings.sandbox !== null) return { sandbox: settings.sandbox, why: null, ...exceptions };
  const { sandbox, why } = defaultOnThisMachine();
  return { sandbox, why: why || null, ...exceptions };
}

export const showSandbox = defineOperation({
  name: "sandbox",
  description: "The sandbox that a run would get here, and the repository's stored exceptions.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  handler: (_input, { cwd }) => overviewIn(cwd),
});

export const changeSandbox = defineOperation({
  name: "change-sandbox",
  cli: "sandbox",
  callers: ["person"],
  description: "Stores or forgets exceptions to the sandbox, for every run of this repository.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    allowWrite: absolutePaths.default([]),
    allowRead: absolutePaths.default([]),
    forget: absolutePaths.default([]),
  }),
  async handler({ forget, ...added }, { cwd }) {
    const repository = await openRepository(cwd);
    refuseFaults([missingPathFault([...added.allowWrite, ...added.allowRead])]);
    const { allowWrite, allowRead } = storedExceptions(repository);
    const unknown = forget.filter((each) => ![...allowWrite, ...allowRead].includes(each));
    if (unknown.length > 0) {
      const message = `No exception is stored for ${listed(unknown)}.`;
      throw new Refused("no-such-exception", message, "`weft sandbox` lists those there are.");
    }
    const isKept = (each: string): boolean => !forget.includes(each);
    const kept = { allowWrite: allowWrite.filter(isKept), allowRead: allowRead.filter(isKept) };
    storeExceptions(repository, joinExceptions(kept, added));
    return overviewIn(cwd);
  },
});

export const sandboxOperations = [showSandbox, changeSandbox] as const;
