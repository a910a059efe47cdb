import type { ConfiningMode, Exceptions } from "./mode";
import {
  AGENT_STATE,
  CACHES,
  CREDENTIALS,
  type Environment,
  expand,
  MAC_CACHES,
  SOCKET_VARIABLES,
  START_UP_FILES,
} from "./places";

export type Access = "write" | "read" | "hide";

/** A path with its links resolved. A socket counts as a file. */
export interface Found {
  path: string;
  kind: "folder" | "file" | "missing";
}

/** What a process may do with a path, and with all below it that no deeper rule names. */
export interface Rule extends Found {
  access: Access;
  /** Another folder is shown in its place. */
  source?: string;
}

export interface Profile {
  mode: ConfiningMode;
  /** From the root down, so that a later rule overrides an earlier one. */
  rules: Rule[];
  /** Folders that the rules open, and that must be made first. */
  toMake: string[];
  env: Record<string, string>;
}

export interface Machine {
  system: "linux" | "darwin";
  home: string;
  temporary: string;
  find(path: string): Found;
  hasProgram(name: string): boolean;
  /** The paths of the Unix sockets that anyone listens on. */
  sockets(): string[];
}

/** One process, and the places that Weft knows of. */
export interface Subject extends Exceptions {
  mode: ConfiningMode;
  env: Record<string, string>;
  /** The name of the program, by which a known agent gets its state. */
  agent: string;
  /** The job's worktree with its git folder, and the attempt's own folder. */
  own: string[];
  /** The job's own temporary folder. */
  scratch: string;
  /** The user's checkouts and git folder, and Weft's data. */
  guarded: string[];
  /** Where Weft keeps its tokens. */
  secret: string[];
  /** Programs and scripts that it may run. */
  programs: string[];
}

export function isWithin(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

export function ruleFor(rules: readonly Rule[], path: string): Rule | undefined {
  return rules.findLast((rule) => isWithin(rule.path, path));
}

/** Collects rules. Of two for the same path, the later one counts. */
class Draft {
  rules: Rule[] = [];
  readonly toMake: string[] = [];

  constructor(
    private readonly machine: Machine,
    private readonly env: Environment,
  ) {}

  find(place: string): Found {
    return this.machine.find(expand(place, this.machine.home, this.env));
  }

  accessTo(path: string): Access | undefined {
    return ruleFor(this.rules, path)?.access;
  }

  put(rule: Rule): void {
    const others = this.rules.filter(({ path }) => path !== rule.path);
    this.rules = [...others, rule].sort((a, b) => a.path.length - b.path.length);
  }

  set(places: readonly string[], access: Access): void {
    for (const place of places) {
      const found = this.find(place);
      // People point a config at /dev/null to have none.
      if (!isWithin("/dev", found.path) || access === "write") this.put({ ...found, access });
    }
  }

  /** Changes only what now has the access `from`. A needless mount would stop renames across it. */
  change(places: readonly string[], from: Access, to: Access): void {
    this.set(
      places.filter((place) => this.accessTo(this.find(place).path) === from),
      to,
    );
  }

  /** Makes read-only folders writable. `isWanted` says that a missing one is to be made. */
  open(places: readonly string[], isWanted: () => boolean): void {
    for (const found of places.map((place) => this.find(place))) {
      if (this.accessTo(found.path) !== "read") continue;
      const isMade = found.kind === "missing" && isWanted();
      if (isMade) this.toMake.push(found.path);
      this.put({ ...found, access: "write", ...(isMade && { kind: "folder" }) });
    }
  }
}

/** Linux: the job's own /tmp, and an empty /run, except for what the process needs in them. */
function replaceSharedFolders(draft: Draft, subject: Subject, machine: Machine): void {
  const source = draft.find(subject.scratch).path;
  for (const place of ["/tmp", "/var/tmp"]) {
    draft.put({ ...draft.find(place), access: "write", source: `${source}/tmp` });
  }
  draft.set(["/run"], "hide");
  const named = [
    ...[machine.home, ...subject.guarded, ...subject.programs],
    ...(subject.env.PATH?.split(":") ?? []),
    ...["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"],
  ].filter((place) => place.startsWith("/"));
  for (const place of named.flatMap((each) => [each, draft.find(each).path])) {
    // What lies beside a script or a repository in /tmp probably belongs to it.
    const path = /^(\/var)?\/tmp\/[^/]+|^\/run\/.+/.exec(place)?.[0];
    if (!path) continue;
    const found = draft.find(path);
    draft.put({ path, kind: found.kind, access: "read", source: found.path });
  }
}

function hideCredentials(draft: Draft, { agent }: Subject): void {
  const ofOthers = Object.entries(AGENT_STATE).filter(([name]) => name !== agent);
  draft.set(
    [
      ...CREDENTIALS.flatMap(({ places }) => places),
      ...ofOthers.flatMap(([, { logins }]) => logins),
    ],
    "hide",
  );
}

/** A read-only mount does not stop a connection, so each socket that is in sight is covered. */
function hideSockets(draft: Draft, subject: Subject, machine: Machine): void {
  const allowed = [subject.scratch, ...subject.own, ...subject.allowWrite].map(
    (place) => draft.find(place).path,
  );
  for (const socket of machine.sockets().map((place) => draft.find(place))) {
    const rule = ruleFor(draft.rules, socket.path);
    const isOutOfSight = rule?.access === "hide" || (rule?.access === "write" && rule.source);
    if (isOutOfSight || allowed.some((folder) => isWithin(folder, socket.path))) continue;
    draft.put({ ...socket, access: "hide" });
  }
}

function strictEnvironment(draft: Draft, subject: Subject, machine: Machine): Profile["env"] {
  const withheld = CREDENTIALS.flatMap(({ places: [first = ""], variables }) =>
    variables && draft.accessTo(draft.find(first).path) === "hide" ? [variables] : [],
  );
  const isKept = ([name, value]: [string, string]): boolean =>
    SOCKET_VARIABLES.test(name)
      ? subject.allowWrite.some((allowed) => isWithin(allowed, value))
      : !withheld.some((pattern) => pattern.test(name));
  const temporary = machine.system === "linux" ? "/tmp" : `${subject.scratch}/tmp`;
  return {
    ...Object.fromEntries(Object.entries(subject.env).filter(isKept)),
    TMPDIR: temporary,
    XDG_RUNTIME_DIR: temporary,
    // Chromium does not start unless it can make a folder for crash reports.
    CHROME_CONFIG_HOME: temporary,
  };
}

/** A build daemon that another job started could not write to this job's worktree. */
function withoutDaemons(env: Profile["env"]): Profile["env"] {
  const gradle = `${env.GRADLE_OPTS ?? ""} -Dorg.gradle.daemon=false`.trim();
  return { ...env, GRADLE_OPTS: gradle, MSBUILDDISABLENODEREUSE: "1" };
}

/** What one process may write, only read, or not see. */
export function profileFor(subject: Subject, machine: Machine): Profile {
  const { mode } = subject;
  const isStrict = mode === "strict";
  const draft = new Draft(machine, subject.env);
  const state = Object.entries(AGENT_STATE).find(([name]) => name === subject.agent)?.[1];

  draft.set(["/"], isStrict ? "read" : "write");
  if (isStrict && machine.system === "linux") replaceSharedFolders(draft, subject, machine);
  draft.set(subject.guarded, "read");

  // Under `guard` these are open already, unless the checkout is the home folder.
  for (const [tool, caches] of Object.entries(CACHES)) {
    draft.open(caches, () => machine.hasProgram(tool));
  }
  if (machine.system === "darwin") draft.open(MAC_CACHES, () => false);
  draft.open(state?.folders ?? [], () => true);
  if (!isStrict) draft.open([machine.temporary], () => false);

  if (isStrict) hideCredentials(draft, subject);
  draft.set(subject.secret, "hide");
  draft.set([subject.scratch, ...subject.own], "write");

  for (const found of subject.allowRead.map((place) => draft.find(place))) {
    const rule = ruleFor(draft.rules, found.path);
    if (rule?.access === "hide" || rule?.source) draft.put({ ...found, access: "read" });
  }
  draft.set(subject.allowWrite, "write");
  // Last, so that only an exception that names one of these itself opens it.
  const named = subject.allowWrite.map((place) => draft.find(place).path);
  const runLater = [...START_UP_FILES, ...((isStrict && state?.settings) || [])];
  const unnamed = runLater.filter((place) => !named.includes(draft.find(place).path));
  draft.change(unnamed, "write", "read");
  if (isStrict) hideSockets(draft, subject, machine);

  const env = withoutDaemons(isStrict ? strictEnvironment(draft, subject, machine) : subject.env);
  return { mode, rules: draft.rules, toMake: draft.toMake, env };
}
