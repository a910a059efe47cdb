import { expect, test } from "vitest";
import { LoopWatch } from "@/lib/agents/loops";
import { isGranted } from "@/lib/agents/permissions";
import { sandboxMode } from "@/server/agents/adapters/codex";

/** How many calls it takes until a loop is seen; null if 200 are not enough. */
function callsUntilLoop(step: (nth: number) => [command: string, output: string], detection?) {
  const watch = new LoopWatch(detection);
  for (let nth = 1; nth <= 200; nth += 1) {
    const [summary, output] = step(nth);
    watch.see({ type: "tool-call", id: `${nth}`, name: "Shell", summary, input: "" });
    watch.see({ type: "tool-result", id: `${nth}`, output, failed: false });
    if (watch.found) return nth;
  }
  return null;
}

test.each([
  ["one call", () => ["ls", "a"], 8],
  ["a cycle of three", (nth) => [`cat ${nth % 3}`, "a"], 24],
  ["one call whose output has a time in it", (nth) => ["npm test", `${nth} ms`], 25],
  ["the same test after each new edit", (nth) => [nth % 2 ? "npm test" : `edit ${nth}`, ""], null],
  ["waiting for a long job", (nth) => [nth % 2 ? "sleep 30" : "cat build.log", ""], null],
])("going in circles: %s", (_name, step, calls) => {
  expect(callsUntilLoop(step)).toBe(calls);
});

test("loopDetection sets the number of rounds, whatever the calls gave, or turns it off", () => {
  expect(callsUntilLoop((nth) => [`cat ${nth % 2}`, `${nth} ms`], 3)).toBe(6);
  expect(callsUntilLoop(() => ["ls", "a"], 40)).toBe(40);
  expect(callsUntilLoop(() => ["ls", "a"], false)).toBeNull();
});

test.each([
  ["read", "execute", "git diff HEAD~1 -- a.js", true],
  ["read", "execute", "git log; touch x", false],
  ["read", "execute", "git diff --output=x", false],
  ["read", "execute", "git difftool", false],
  ["read", "edit", "/tree/a.js", false],
  ["read", "edit", "/desk/notes.md", true],
  ["read", "other", "", false],
  ["write", "execute", "npm test", true],
  ["write", "edit", "/tree/a.js", true],
  ["write", "delete", "/tree-2/a.js", false],
  ["write", "switch_mode", "", false],
  ["full", "edit", "/etc/hosts", true],
])("with %s access, %s %j is granted: %j", (access, kind, what, granted) => {
  const wish = { kind, command: what, paths: what.startsWith("/") ? [what] : [] };
  expect(isGranted(wish, { access, worktree: "/tree", extraFolders: ["/desk"] })).toBe(granted);
});

test("only a tester on macOS runs without Codex's own sandbox", () => {
  const access = (role, platform) => sandboxMode({ access: "write", role }, platform);
  expect(access("tester", "darwin")).toBe("danger-full-access");
  expect([access("tester", "linux"), access("worker", "darwin")]).toEqual(
    Array(2).fill("workspace-write"),
  );
});
