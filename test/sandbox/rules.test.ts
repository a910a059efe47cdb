import fc from "fast-check";
import { expect, test } from "vitest";
import { bubblewrapPrefix, cureFor } from "@/lib/sandbox/bubblewrap";
import { explainDenial, refusedPaths } from "@/lib/sandbox/denials";
import { keptSandbox, looserDefaults, modeFor, sandboxInForce } from "@/lib/sandbox/mode";
import { profileFor, ruleFor } from "@/lib/sandbox/profile";
import { seatbeltProfile } from "@/lib/sandbox/seatbelt";

const WORKTREE = "/home/u/data/worktrees/r/1";

/** Every path is a folder, unless it is a link, a file or missing. */
function machine({ links = {}, files = [], missing = [], sockets = [], system = "linux" } = {}) {
  return {
    system,
    home: "/home/u",
    temporary: "/tmp",
    hasProgram: (name) => name === "npm",
    sockets: () => sockets,
    find(named) {
      const path = links[named] ?? named;
      if (missing.includes(path)) return { path, kind: "missing" };
      return { path, kind: [...files, ...sockets].includes(path) ? "file" : "folder" };
    },
  };
}

function profile(mode, subject = {}, world = {}) {
  const made = profileFor(
    {
      mode,
      env: {},
      agent: "sh",
      own: [WORKTREE],
      scratch: "/tmp/job",
      guarded: ["/home/u/repo", "/home/u/data"],
      secret: ["/home/u/data/credentials"],
      programs: [],
      allowWrite: [],
      allowRead: [],
      ...subject,
    },
    machine(world),
  );
  return { ...made, at: (path) => ruleFor(made.rules, path.replace("~", "/home/u")).access };
}

const prefix = (made) =>
  bubblewrapPrefix(made, { program: "bwrap", user: "ordinary" }, { cwd: "/" }).join(" ");

test.each([
  [`${WORKTREE}/src/a.js`, "write", "write"],
  ["~/repo/.git/config", "read", "read"],
  ["~/repo-notes/a", "write", "read"],
  ["~/data/worktrees/r/2/a.js", "read", "read"],
  ["~/data/credentials/forges.json", "hide", "hide"],
  ["~/.bashrc", "read", "read"],
  ["~/.config/git/config", "read", "read"],
  ["~/.ssh/id_ed25519", "read", "hide"],
  ["~/.aws/credentials", "write", "hide"],
  ["~/.config/google-chrome/Default", "write", "hide"],
  ["~/.npm/_cacache", "write", "write"],
  ["~/.cargo/bin/cargo", "write", "read"],
  ["~/.claude/.credentials.json", "write", "hide"],
  ["/run/docker.sock", "write", "hide"],
])("%s: %s under guard, %s under strict", (path, ...expected) => {
  expect([profile("guard").at(path), profile("strict").at(path)]).toEqual(expected);
});

test("an agent keeps its own state and login under strict, but cannot change its settings", () => {
  const { at } = profile("strict", { agent: "claude", env: { CLAUDE_CONFIG_DIR: "/cfg" } });
  expect(["/cfg/projects", "/cfg/.credentials.json"].map(at)).toEqual(["write", "write"]);
  expect(["/cfg/settings.json", "~/.codex/auth.json"].map(at)).toEqual(["read", "hide"]);
});

test("where the checkout is the home folder, caches and the agent's state stay open", () => {
  const { at } = profile("guard", { agent: "codex", guarded: ["/home/u"] });
  expect(["~/notes", "~/.npm", "~/.codex/sessions"].map(at)).toEqual(["read", "write", "write"]);
});

test("links are resolved first, and nothing is mounted on a path that does not exist", () => {
  const world = {
    links: { "/home/u/.bashrc": "/dotfiles/bashrc" },
    missing: ["/home/u/.bash_profile", "/home/u/.npm", "/home/u/.cargo/git"],
  };
  const guard = profile("guard", { env: { GIT_CONFIG_GLOBAL: "/dev/null" } }, world);
  expect(guard.at("/dotfiles/bashrc")).toBe("read");
  expect(prefix(guard)).not.toMatch(/bash_profile|\/dev\/null/);
  expect([guard.toMake, profile("strict", {}, world).toMake]).toEqual([[], ["/home/u/.npm"]]);
});

test("strict covers the sockets in sight, and withholds the variables of hidden credentials", () => {
  const env = {
    GH_TOKEN: "t",
    AWS_SECRET_ACCESS_KEY: "s",
    SSH_AUTH_SOCK: "/a",
    OPENAI_API_KEY: "k",
  };
  const sockets = ["/home/u/.colima/docker.sock", "/tmp/job/weft.sock", "/srv/db/socket"];
  const subject = { env, allowRead: ["/home/u/.aws"], allowWrite: ["/srv/db"] };
  const made = profile("strict", subject, { sockets });

  expect(sockets.map(made.at)).toEqual(["hide", "write", "write"]);
  expect(Object.keys(env).filter((name) => name in made.env)).toEqual([
    "AWS_SECRET_ACCESS_KEY",
    "OPENAI_API_KEY",
  ]);
});

test("an exception opens what it names and closes nothing, and a wide one spares what is guarded", () => {
  const places = ["/home/u", "/home/u/.ssh", "/home/u/.npm", "/home/u/repo/out", "/srv", WORKTREE];
  const some = fc.subarray(places);
  const rank = (made, path) => ["hide", "read", "write"].indexOf(made.at(path));
  const property = fc.property(
    fc.constantFrom("guard", "strict"),
    some,
    some,
    (mode, allowWrite, allowRead) => {
      const [plain, opened] = [profile(mode), profile(mode, { allowWrite, allowRead })];
      for (const path of places)
        expect(rank(opened, path)).toBeGreaterThanOrEqual(rank(plain, path));
      for (const path of allowWrite) expect(opened.at(path)).toBe("write");
      for (const path of allowRead) expect(opened.at(path)).not.toBe("hide");
      expect(["~/repo/a", "~/.bashrc", "~/data/credentials"].map(opened.at)).toEqual([
        "read",
        "read",
        "hide",
      ]);
    },
  );
  fc.assert(property, { seed: 14, numRuns: 40 });
});

test("the macOS profile holds the same rules, deepest last, with paths quoted", () => {
  const made = profile("strict", { guarded: ['/home/u/a "b"'] }, { system: "darwin" });
  const lines = seatbeltProfile(made, ["/tmp/job"]).split("\n");
  const order = [
    '(deny file-write* (subpath "/"))',
    '(deny file-read* file-write* (subpath "/home/u/.ssh"))',
    '(deny file-write* (subpath "/home/u/a \\"b\\""))',
    `(allow file-read* file-write* (subpath "${WORKTREE}"))`,
    "(deny network-outbound (remote unix-socket))",
    '(allow network-outbound (remote unix-socket (subpath "/tmp/job")))',
  ];
  expect(lines.filter((line) => order.includes(line))).toEqual(order);
  expect(made.env.TMPDIR).toBe("/tmp/job/tmp");
});

test.each([
  ["sh: 1: cannot create /a b/c.txt: Read-only file system", "/a b/c.txt"],
  ["/bin/bash: line 1: /a/c: Read-only file system", "/a/c"],
  ["touch: cannot touch '../c': Read-only file system", "../c"],
  ["Error: EROFS: read-only file system, rename '/w/a' -> '/a/c'", "/a/c"],
  ['{"content":"ok\\nOSError: [Errno 30] Read-only file system: \\"/a/c\\"\\nend"}', "/a/c"],
  ["error: could not lock config file /a/.gitconfig: Read-only file system", "/a/.gitconfig"],
  ['{"command":"/bin/sh -c \'x\'","output":"/bin/sh: 1: /a/c: Read-only file system"}', "/a/c"],
  ["/bin/bash: line 1: here.txt: Read-only file system", undefined],
  ["cat: /a/c: No such file or directory", undefined],
])("the refused path is read from: %s", (line, path) => {
  expect(refusedPaths(line)[0]).toBe(path);
});

test("a denial names the nearest thing that can be opened, and only if the sandbox was the cause", () => {
  const { find } = machine({ missing: ["/srv/my out/new", "/srv/my out/new/a"] });
  expect(explainDenial(profile("strict"), "/srv/my out/new/a", find)).toContain(
    "`--allow-write '/srv/my out'`",
  );
  expect(explainDenial(profile("guard"), "/srv/my out/new/a", find)).toBeNull();
  expect(cureFor("bwrap: setting up uid map: Permission denied")).toContain("AppArmor");
});

test("a named mode is never loosened, and a run from before the sandbox has none", () => {
  const named = { sandbox: "guard", defaultSandbox: "agents-only" };
  const unnamed = { sandbox: null, defaultSandbox: "agents-only" };
  const old = { sandbox: null, defaultSandbox: null };

  expect([named, unnamed, old].map((each) => modeFor(each, "command"))).toEqual([
    "guard",
    null,
    null,
  ]);
  expect([named, unnamed, old].map(sandboxInForce)).toEqual(["guard", "guard", null]);
  expect(looserDefaults({ sandbox: "strict", defaultSandbox: "strict" })).toEqual([]);
  expect(keptSandbox(named, old)).toEqual(named);
});
