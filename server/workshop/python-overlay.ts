import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { shellWord } from "@/lib/words";
import { childEnvironment } from "@/server/process/environment";

/** What the `python3` on PATH says of itself. */
interface Interpreter {
  executable: string;
  /** The folder of the real interpreter, from which a virtual environment was made. */
  home: string;
  /** Such as `python3.12`. */
  name: string;
  isVirtual: boolean;
  sites: string[];
  scripts: string[];
}

const PROBE = `
import json, os, site, sys, sysconfig
user = site.ENABLE_USER_SITE
print(json.dumps({
  "executable": sys.executable,
  "home": os.path.dirname(os.path.realpath(getattr(sys, "_base_executable", sys.executable))),
  "name": "python%d.%d%s" % (*sys.version_info[:2], "t" if "t" in sys.abiflags else ""),
  "isVirtual": sys.prefix != sys.base_prefix,
  "sites": [site.getusersitepackages()] * bool(user) + site.getsitepackages(),
  "scripts": [sysconfig.get_path("scripts")] + [site.getuserbase() + "/bin"] * bool(user),
}))`;

const PYTHON_PROJECT = /^(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt)$/;
/** The files by which an editable install puts a folder on the import path. */
const LINK_FILE = /\.pth$|^_+editable_.*\.py$|^_.+_editable(_loader)?\.py$/;
const HAS_OWN_ENVIRONMENT = /\b(venv|virtualenv|uv|poetry|pdm|pipenv)\b/;
/** Pip writes the second form where the interpreter's path is long or has a space. */
const SHEBANG = /^#!(?:\/bin\/sh\n'''exec' ["']?)?(\/[^\n"']*?\/python[\d.]*t?)\b/;

function filesIn(folders: string[]): string[] {
  return [...new Set(folders)]
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((name) => path.join(folder, name)))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

function startOf(file: string): string {
  try {
    const [handle, start] = [openSync(file, "r"), Buffer.alloc(512)];
    const length = readSync(handle, start);
    closeSync(handle);
    return start.toString("utf8", 0, length);
  } catch {
    return ""; // A program may be run without being readable.
  }
}

export function isVirtualEnvironment(folder: string): boolean {
  return existsSync(path.join(folder, "pyvenv.cfg"));
}

/**
 * A virtual environment for one worktree that stands in for the user's Python. It reads their
 * packages, but its editable installs name the worktree, and what is installed into it stays in it.
 */
export class PythonOverlay {
  private constructor(
    private readonly python: Interpreter,
    private readonly links: Map<string, string>,
  ) {}

  /** Null where the user's Python neither points at their checkout nor would be changed. */
  static async ifNeeded(
    checkout: string,
    checkouts: string[],
    setup: string[],
  ): Promise<PythonOverlay | null> {
    const env = childEnvironment({});
    const isActivated = env.PATH?.split(":").some((bin) => isVirtualEnvironment(path.dirname(bin)));
    const usesPip = setup.some((command) => /\bpip[\d.]* install\b/.test(command));
    const isPython =
      existsSync(checkout) && readdirSync(checkout).some((name) => PYTHON_PROJECT.test(name));
    if (!isActivated && !usesPip && !isPython) return null;
    const options = { cwd: checkout, env, extendEnv: false, reject: false, timeout: 30_000 };
    // Without -P's effect, a json.py in the checkout would be imported.
    const script = `import sys; sys.path = [p for p in sys.path if p]${PROBE}`;
    const { failed, stdout } = await execa("python3", ["-c", script], options);
    if (failed) return null;
    const python: Interpreter = JSON.parse(stdout.split("\n").at(-1) ?? "");
    const links = new Map(
      filesIn(python.sites)
        .filter((file) => LINK_FILE.test(path.basename(file)))
        .map((file) => [file, readFileSync(file, "utf8")]),
    );
    const isLinked = [...links.values()].some((text) =>
      checkouts.some((each) => text.includes(each)),
    );
    // A script or a Makefile may call pip too.
    const mayInstall = usesPip || (setup.length > 0 && !HAS_OWN_ENVIRONMENT.test(setup.join("\n")));
    return python.isVirtual || isLinked || mayInstall ? new PythonOverlay(python, links) : null;
  }

  /** `redirect` turns a path in the user's checkout into the worktree's. */
  write(folder: string, redirect: (place: string) => string): void {
    const { home, name, sites } = this.python;
    const site = path.join(folder, "lib", name, "site-packages");
    mkdirSync(site, { recursive: true });
    // Python reads the link files only of its own site folder, not of one that such a file names.
    writeFileSync(path.join(site, "00-packages.pth"), `${sites.join("\n")}\n`);
    // Other link files import from the user's packages, but what they link must come before those.
    const last = `import sys; sys.path.sort(key=${JSON.stringify(sites)}.__contains__)\n`;
    writeFileSync(path.join(site, "~packages-last.pth"), last);
    for (const [file, text] of [...this.links].reverse()) {
      const own = file.endsWith(".pth")
        ? text.replace(/^(?!import\s|#).+$/gm, (line) =>
            redirect(path.resolve(path.dirname(file), line.trimEnd())),
          )
        : text;
      const quoted = /(?<=["'])\/[^"'\n]*(?=["'])/g;
      writeFileSync(path.join(site, path.basename(file)), own.replace(quoted, redirect));
    }
    this.writePrograms(path.join(folder, "bin"));
    const config = `home = ${home}\ninclude-system-site-packages = false\n`;
    writeFileSync(path.join(folder, "pyvenv.cfg"), config);
  }

  private writePrograms(bin: string): void {
    const { executable, name, isVirtual, scripts } = this.python;
    const python = shellWord(path.join(bin, "python"));
    const free = (file: string): string | null =>
      existsSync(path.join(bin, file)) ? null : path.join(bin, file);
    const wrap = (file: string, args: string): void => {
      const place = free(file);
      if (place) writeFileSync(place, `#!/bin/sh\nexec ${python} ${args} "$@"\n`, { mode: 0o755 });
    };
    mkdirSync(bin, { recursive: true });
    for (const alias of ["python", "python3", name]) symlinkSync(executable, path.join(bin, alias));
    for (const alias of ["pip", "pip3"]) wrap(alias, "-m pip");
    for (const file of filesIn([...scripts, path.dirname(executable)])) {
      const interpreter = SHEBANG.exec(startOf(file))?.[1];
      const place = free(path.basename(file));
      if (interpreter && path.dirname(interpreter) === path.dirname(executable)) {
        wrap(path.basename(file), shellWord(file));
      } else if (place && isVirtual && !/^activate/i.test(path.basename(file))) {
        symlinkSync(file, place);
      }
    }
  }
}
