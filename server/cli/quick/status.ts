import { parseArgs } from "node:util";
import { refusalOf } from "@/lib/refusal";
import { ignoreClosedOutput, report } from "../edge";
import { showStatus } from "../status";
import type { RunOption } from "../which-run";

/** Null for a call that needs help or a usage error, which the whole program gives. */
function plainCall(): { id?: string; options: RunOption } | null {
  try {
    const { values, positionals } = parseArgs({
      args: process.argv.slice(3),
      options: { run: { type: "string" }, json: { type: "boolean" } },
      allowPositionals: true,
    });
    return positionals.length > 1 ? null : { id: positionals[0], options: values };
  } catch {
    return null;
  }
}

const call = plainCall();
if (call) {
  ignoreClosedOutput();
  showStatus(call.id, call.options).catch((error: unknown) => report(refusalOf(error)));
} else {
  void import(new URL("./full.mjs", import.meta.url).href);
}
