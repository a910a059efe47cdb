import { type Check, type Checkup, verdictOf } from "@/lib/view/checkup";
import { perform } from "@/server/operations/define";
import { doctor } from "@/server/operations/machine/doctor";
import { cliContext, EXIT, present } from "./edge";
import { interruption } from "./interrupt";
import { type PlanOptions, selectionOf } from "./plan-options";
import { overridesOf, type RunOptions } from "./run-options";
import { type Colors, colorsFor, indented, mark } from "./views/style";

export type DoctorOptions = RunOptions & PlanOptions;

const TITLE_WIDTH = 12;

function markOf(paint: Colors, state: Check["state"]): string {
  if (state === "warning") return mark(paint, "waiting", "!");
  return mark(paint, ({ ok: "done", failed: "failed", skipped: "cancelled" } as const)[state]);
}

function checkupText(paint: Colors, checkup: Checkup): string {
  const lines = checkup.checks.flatMap(({ title, state, detail, hint }) => [
    `${markOf(paint, state)} ${title.padEnd(TITLE_WIDTH)}${indented(detail, TITLE_WIDTH + 2).trimStart()}`,
    ...(hint ? [paint.dim(indented(hint, TITLE_WIDTH + 2))] : []),
  ]);
  return [...lines, "", paint.bold(verdictOf(checkup))].join("\n");
}

export async function showCheckup(plan: string | undefined, options: DoctorOptions): Promise<void> {
  const { spec, into } = options;
  const input = {
    plan,
    spec,
    into,
    selection: selectionOf(options),
    settings: overridesOf(options),
  };
  const checkup = await perform(doctor, input, cliContext(interruption()));
  present(options, checkup, (value) => checkupText(colorsFor(process.stdout), value));
  if (!checkup.ok) process.exitCode = EXIT.refused;
}
