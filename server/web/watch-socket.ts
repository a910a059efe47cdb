import type { WebSocket } from "ws";
import { watchDocuments } from "@/server/files/watch";
import { terminalChanges } from "@/server/terminals/registry";
import { ignoredPaths } from "@/server/workspaces/unpushed";

export type WatchMessage =
  /** From here on, no change is missed; what was read before may be stale. */
  { type: "watching" } | { type: "terminals" } | { type: "files"; saved: string[] };

/** Tells a workspace's page when to read again. Nothing is watched while no page is open. */
export function serveWatch(socket: WebSocket, root: string): void {
  const send = (message: WatchMessage): void => socket.send(JSON.stringify(message));
  const terminalsChanged = (): void => send({ type: "terminals" });
  terminalChanges.on(root, terminalsChanged);
  const watching = ignoredPaths({ cwd: root })
    .catch(() => [])
    .then((gitIgnored) =>
      watchDocuments(root, gitIgnored, {
        ready: () => send({ type: "watching" }),
        changed: (saved) => send({ type: "files", saved }),
      }),
    );
  socket.on("close", () => {
    terminalChanges.off(root, terminalsChanged);
    void watching.then((stopWatching) => stopWatching());
  });
}
