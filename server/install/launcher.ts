import { realpathSync } from "node:fs";
import which from "which";
import { shipped } from "@/server/paths";

/** A client may not have Node on its PATH, and an upgrade removes a Node whose path has a version. */
const WITH_THIS_NODE_OR_ANY = 'test -x "$0" && exec "$0" "$@"; exec node "$@"';

/** How a client starts this Weft: by name if that finds it, so that the entry can be committed. */
export function launcher(): [string, ...string[]] {
  const cli = realpathSync(shipped("dist", "cli.js"));
  const onPath = which.sync("weft", { nothrow: true });
  if (onPath && realpathSync(onPath) === cli) return ["weft"];
  return ["sh", "-c", WITH_THIS_NODE_OR_ANY, process.execPath, cli];
}
