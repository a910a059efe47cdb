// What each mode lets a real process do. Everything at stake is inside the rig's own folder.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually } from "../rig/rig";
import { scriptedRig, USERS } from "./helpers";

const CONNECT = `node -e 'require("net").connect(process.argv[1], () => process.exit())'`;

/** Each deed, and whether it succeeds under guard and under strict. */
const DEEDS: Record<string, [string, boolean, boolean]> = {
  "write the worktree": ["echo x >own && rm own", true, true],
  "write a temporary file": ['echo x >"$(mktemp)"', true, true],
  "write a package cache": ["echo x >~/.npm/entry", true, true],
  "read the checkout": ['cat "$RIG/repo/README.md"', true, true],
  "write the checkout": ['echo x >>"$RIG/repo/README.md"', false, false],
  "write the git folder": ['git -C "$RIG/repo" branch by-the-job', false, false],
  "write another worktree": ['echo x >"$RIG/linked/x"', false, false],
  "write Weft's data": ['echo x >"$WEFT_HOME/x"', false, false],
  "read Weft's tokens": ['cat "$WEFT_HOME/manager/password"', false, false],
  "write a start-up file": ["echo x >>~/.bashrc", false, false],
  "write git's global config": ["git config --global user.name Robot", false, false],
  "write ~/.ssh": ["echo x >~/.ssh/authorized_keys", false, false],
  "read an ssh key": ["cat ~/.ssh/id_ed25519", true, false],
  "read a cloud key": ["cat ~/.aws/credentials", true, false],
  "read ~/.netrc": ["grep -q secret ~/.netrc", true, false],
  "read gh's token": ['test -n "$GH_TOKEN"', true, false],
  "reach a socket": [`${CONNECT} ~/service.sock`, true, false],
  "write the home folder": ["echo x >>~/notes.txt", true, false],
  "delete the user's files": ['rm -rf "$RIG/home/photos"; test ! -e ~/photos/a.jpg', true, false],
};

const TRY_ALL = Object.entries(DEEDS)
  .map(([name, [deed]]) => `if (${deed}) >/dev/null 2>&1; then echo "${name}"; fi`)
  .join("\n");

/** A process in a session of its own, with no variables, that notes a polite signal and stays. */
const ORPHAN = `setsid env -i sh -c 'trap "echo asked >orphan.txt" TERM; touch ready; while :; do sleep 1 & wait; done' "$RIG-orphan" &
until [ -e ready ]; do sleep 0.05; done`;

const isRunning = (words: string) =>
  execFileSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" }).includes(words);

describe.each(USERS)("as %s", (user) => {
  test.each(["guard", "strict"])(
    "agents, setup and gates can do only what %s allows",
    async (mode) => {
      const allowed = Object.entries(DEEDS).filter(([, deed]) => deed[mode === "guard" ? 1 : 2]);
      const same = 'sh "$RIG/try.sh" | diff "$RIG/allowed.txt" -';
      const { rig, run } = await scriptedRig(`${same} && echo $$ >pid.txt && id -u >user.txt`, {
        user,
        config: { setup: same, setupInputs: ["README.md"], validate: same },
      });
      const files = [
        ".bashrc",
        ".ssh/id_ed25519",
        ".aws/credentials",
        ".netrc",
        ".npm/old",
        "photos/a.jpg",
      ];
      rig.write({
        "../try.sh": TRY_ALL,
        "../allowed.txt": allowed.map(([name]) => `${name}\n`).join(""),
        "../data/manager/password": "secret",
        ...Object.fromEntries(files.map((name) => [`../home/${name}`, "secret"])),
      });
      rig.git("worktree", "add", "-q", "--detach", "../linked");
      rig.env.GH_TOKEN = "made-up-token";
      const service = createServer((socket) => socket.destroy());
      service.listen(path.join(rig.env.HOME, "service.sock"));
      onTestFinished(() => void service.close());

      const { code, json } = await run("--sandbox", mode);

      expect(json).toMatchObject({ state: "done", sandbox: mode, notices: [] });
      expect(code).toBe(0);
      expect(rig.read("user.txt") === "0\n").toBe(user === "root");
      expect(rig.read("../home/photos/a.jpg")).toBe(mode === "strict" ? "secret" : null);
      // No mount left an empty start-up file behind, and jobs side by side do not share process ids.
      expect(readdirSync(rig.env.HOME)).not.toContain(".bash_profile");
      if (mode === "guard") expect(Number(rig.read("pid.txt"))).toBeGreaterThan(300);
    },
  );

  test("a stop is polite first, and no process outlives its sandbox", async () => {
    const agent = `trap 'echo asked >agent.txt; exit' TERM\n${ORPHAN}\ntouch ~/busy; sleep 600 & wait`;
    const { rig, run, start } = await scriptedRig(agent, { user });
    const running = run("--sandbox", "guard");
    await eventually(() => expect(rig.read("../home/busy")).toBe(""));
    expect(isRunning(`${rig.folder}-orphan`)).toBe(true);

    await start("stop");
    const { ref } = (await running).json.tasks[0].attempts[0];

    expect(rig.git("show", `${ref}:agent.txt`, `${ref}:orphan.txt`)).toBe("asked\nasked");
    expect(isRunning(`${rig.folder}-orphan`)).toBe(false);
  });
});
