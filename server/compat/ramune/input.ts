import { z } from "zod";
import { type Graph, graphOf } from "@/lib/compat/ramune/graph";
import { inSession, NO_SESSION } from "@/lib/compat/ramune/session";
import { orThrow } from "@/lib/refusal";
import { openRunIfAny } from "@/server/operations/runs/open-run";
import type { RunHandle } from "@/server/store/open-run";

export const fence = z
  .object({ id: z.string(), node_id: z.string(), run_id: z.string(), epoch: z.int() })
  .describe("Exactly as the claim gave it.");

export const expectedRevision = z.int().min(0).describe("The revision of the graph that you read.");

export const reason = z.string().trim().min(1).max(100_000);

export function graphIn({ log }: RunHandle): Graph {
  return graphOf(log.read(), Date.now());
}

/** The open run, for a call that brings a fence: that says by itself when it is too late. */
export async function roleRun(cwd: string): Promise<RunHandle> {
  return (await openRunIfAny(cwd)) ?? orThrow({ ok: false, refusal: NO_SESSION });
}

export async function sessionRun(cwd: string): Promise<RunHandle> {
  const handle = await roleRun(cwd);
  orThrow(inSession()(handle.log.read()));
  return handle;
}
