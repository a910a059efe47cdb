import type { ConfiningMode } from "./mode";
import type { Profile, Rule } from "./profile";

/** One way of calling bubblewrap. Which ways work depends on the machine. */
export interface Way {
  program: string;
  /** Root stays root: it can `chown` and install packages, though not mount. */
  user: "root" | "root-in-namespace" | "ordinary";
  /** The path of `setpriv`, if process ids can be made to differ between sandboxes. */
  setpriv: string | null;
}

/** The best first. */
export function waysFor(
  mode: ConfiningMode,
  { program, setpriv, isRoot }: Pick<Way, "program" | "setpriv"> & { isRoot: boolean },
): Way[] {
  const inNamespace = isRoot ? "root-in-namespace" : "ordinary";
  // Here /tmp is the job's own, so process ids may repeat.
  if (mode === "strict") return [{ program, user: inNamespace, setpriv: null }];
  const users: Way["user"][] = isRoot ? ["root", inNamespace] : [inNamespace];
  return users.flatMap((user) =>
    [...new Set([setpriv, null])].map((each) => ({ program, user, setpriv: each })),
  );
}

function privileges({ user, setpriv }: Way): string[] {
  if (user === "root") return ["--cap-drop", "CAP_SYS_ADMIN"];
  return [
    ...["--unshare-user", "--cap-drop", "ALL"],
    // Without it root cannot start a sandbox inside, as Codex does.
    ...(user === "root-in-namespace" ? ["--cap-add", "CAP_SETFCAP"] : []),
    ...(setpriv ? ["--cap-add", "CAP_CHECKPOINT_RESTORE"] : []),
  ];
}

function mount({ path, kind, access, source = path }: Rule): string[] {
  // A mount on a missing path would leave an empty file there.
  if (kind === "missing") return [];
  if (access === "write") return ["--dev-bind-try", source, path];
  if (access === "read") return ["--ro-bind-try", source, path];
  return kind === "folder" ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}

/**
 * Every sandbox would number its processes 2, 3, 4…, and two gates that each write /tmp/test-$$
 * would meet. So the count is moved on, and the right to do that is dropped, before the command.
 */
function renumbered(setpriv: string, lastPid: number): string[] {
  const script = [
    `echo ${lastPid} 2>/dev/null >/proc/sys/kernel/ns_last_pid`,
    "trap : HUP INT TERM",
    '"$@"',
    "exit $?",
  ].join("; ");
  return ["/bin/sh", "-c", script, "sh", setpriv, "--inh-caps=-all", "--ambient-caps=-all", "--"];
}

/**
 * The words that go before a command. There is no `--die-with-parent`, which would kill without
 * warning: whoever ends the tree asks first, and killing the sandbox's first process ends the rest.
 * A new session keeps a process from typing into the user's terminal. One that has a terminal to
 * itself stays in that terminal's session, or Ctrl+C would not reach it.
 */
export function bubblewrapPrefix(
  { mode, rules: [root, ...rules] }: Pick<Profile, "mode" | "rules">,
  way: Way,
  { cwd, lastPid, hasOwnTerminal }: { cwd: string; lastPid: number; hasOwnTerminal?: boolean },
): string[] {
  const emptied = rules.filter(({ access, kind }) => access === "hide" && kind === "folder");
  return [
    ...[way.program, ...(hasOwnTerminal ? [] : ["--new-session"]), "--unshare-pid"],
    ...privileges(way),
    ...(root ? mount(root) : []),
    ...(mode === "strict" ? ["--unshare-ipc", "--dev", "/dev"] : []),
    ...["--proc", "/proc"],
    ...rules.flatMap(mount),
    // Last, since exceptions are mounted inside them. A write must fail, and not vanish.
    ...emptied.flatMap(({ path }) => ["--remount-ro", path]),
    ...["--chdir", cwd, "--"],
    ...(way.setpriv ? renumbered(way.setpriv, lastPid) : []),
  ];
}

/** What to do about the words with which bubblewrap refused to start. */
export function cureFor(complaint: string): string {
  if (/uid map|RTM_NEWADDR/.test(complaint)) {
    return "On Ubuntu 24.04 it needs an AppArmor profile: `sudo apt install apparmor-profiles && sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`.";
  }
  return "It needs user namespaces and its own /proc, which a container or a hardened kernel may forbid.";
}
