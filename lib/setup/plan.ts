import picomatch from "picomatch/posix";
import type { Settings } from "@/lib/config/settings";
import { type Install, type Installer, type Project, programOf } from "./installer";
import { nodeInstaller } from "./node-installer";
import { pythonInstaller } from "./python-installer";
import { joined, type Step, stepsOf, wholeStep } from "./steps";

function simple(call: RegExp, runtime: string, fills: Install["fills"], reads: RegExp): Installer {
  return ({ words: [first, ...args] }) =>
    call.test([programOf(first), ...args].join(" "))
      ? { runtime, fills, reads, alsoReads: [], again: [] }
      : null;
}

const INSTALLERS: Installer[] = [
  nodeInstaller,
  pythonInstaller,
  simple(/^bundle install\b/, "ruby", "vendor", /(^|\/)(Gemfile.*|.*\.gemspec|\.ruby-version)$/),
  simple(/^cargo fetch\b/, "cargo", null, /(^|\/)Cargo\.(toml|lock)$/),
  simple(/^go mod download\b/, "go", null, /(^|\/)go\.(mod|work|sum)$/),
];

export interface PlannedStep extends Pick<Step, "written" | "command"> {
  /** What it makes is kept and reused. Any other step runs for every job. */
  isKept: boolean;
  install: Install | null;
}

export interface SetupPlan {
  steps: PlannedStep[];
  /** The files on which all that is kept depends. */
  inputs: string[];
  /** `setupInputs` vouches for everything that setup makes, not only for installed packages. */
  keepsAll: boolean;
}

type Asked = Pick<Settings, "setup" | "setupInputs">;

function installOf(step: Step, project: Project): Install | null {
  const install = INSTALLERS.map((installer) => installer(step, project)).find(Boolean);
  // No commit tells whether what it copies from outside the repository has changed.
  return !install || install.alsoReads.some((place) => /^\.\.(\/|$)/.test(place)) ? null : install;
}

/** An install is kept as it is after the last kept step, so no repeated step may have added to it. */
function withOneRowKept(steps: PlannedStep[]): PlannedStep[] {
  const start = steps.findIndex(({ isKept }) => isKept);
  const isInRow = (index: number): boolean =>
    steps.slice(start, index + 1).every(
      // An earlier step may have filled a virtual environment, which its installers only add to.
      ({ isKept, install }) => isKept && (start === 0 || install?.fills !== "venv"),
    );
  return steps.map((step, index) =>
    isInRow(index) ? step : { ...step, isKept: false, install: null },
  );
}

/** False if no files of a project could make any of its setup reusable. */
export function mayKeep({ setup, setupInputs }: Asked): boolean {
  const empty: Project = { files: [], text: () => "", userConfig: "" };
  if (setup.length > 0 && setupInputs !== null) return true;
  return setup.flatMap(stepsOf).some((step) => installOf(step, empty));
}

/** A glob covers what it matches and everything under that. */
export function filesMatching(files: readonly string[], globs: readonly string[]): string[] {
  const patterns = globs
    .map((glob) => joined(glob) || "**")
    .flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(patterns, { dot: true, nonegate: true });
  return files.filter((file) => matches(file));
}

export function planSetup({ setup, setupInputs }: Asked, project: Project): SetupPlan {
  const keepsAll = setupInputs !== null;
  const asWritten = setup.flatMap((written): PlannedStep[] => {
    const links = stepsOf(written).map((step) => ({ ...step, install: installOf(step, project) }));
    const isSplit = links.some(({ install }) => install);
    return (isSplit ? links : [{ ...wholeStep(written), install: null }]).map(
      ({ command, install }) => ({
        written,
        command,
        install,
        isKept: keepsAll || install !== null,
      }),
    );
  });
  const steps = withOneRowKept(asWritten);
  const installs = steps.flatMap(({ install }) => install ?? []);
  const named = new Set(
    filesMatching(project.files, [
      ...(setupInputs ?? []),
      ...installs.flatMap((it) => it.alsoReads),
    ]),
  );
  const inputs = project.files.filter(
    (file) => named.has(file) || installs.some(({ reads }) => reads.test(file)),
  );
  return { steps, inputs, keepsAll };
}
