import picomatch from "picomatch/posix";
import { isObject, type JsonObject } from "@/lib/json";

const CALLS_SCRIPTS = /\b(?:npm|pnpm|yarn|bun|node --run|run-[sp]|npm-run-all2?)\b(.*)/;
const CHECKS_TYPES =
  /\b(tsc|tsgo|vue-tsc|svelte-check|astro check|(next|ng|nest) build|tsup .*--dts)\b/;

/** The `scripts` of a package.json, and which of them call which. */
class Scripts {
  private readonly bodies = new Map<string, string>();

  constructor({ scripts }: JsonObject) {
    for (const [name, body] of Object.entries(isObject(scripts) ? scripts : {})) {
      if (typeof body === "string" && !/no test specified|^\s*$/.test(body)) {
        this.bodies.set(name, body);
      }
    }
  }

  has(name: string): boolean {
    return this.bodies.has(name);
  }

  /** The commands that a script comes down to, with its hooks and the scripts that it calls. */
  steps(name: string, seen = new Set<string>()): string[] {
    if (seen.has(name) || !this.has(name)) return [];
    seen.add(name);
    return [`pre${name}`, name, `post${name}`]
      .flatMap((each) => this.bodies.get(each)?.split(/&&|;/) ?? [])
      .flatMap((step) => {
        const called = this.calledBy(step);
        return called.length > 0 ? called.flatMap((each) => this.steps(each, seen)) : step.trim();
      });
  }

  private calledBy(step: string): string[] {
    // A script that is run in other packages, or whose failure is ignored, checks nothing here.
    if (/\s(-r|-w|--recursive|--filter|--workspaces?|--prefix)\b|\|\|/.test(step)) return [];
    const words = CALLS_SCRIPTS.exec(step)?.[1]?.match(/\w[\w:*.-]*/g) ?? [];
    return [...this.bodies.keys()].filter((name) => picomatch.isMatch(name, words));
  }
}

/** The scripts that make up a package's gate, in order. None repeats what `test` does. */
export function gateScripts(manifest: JsonObject): string[] {
  const scripts = new Scripts(manifest);
  const checksTypes = (name: string): boolean =>
    scripts.steps(name).some((step) => CHECKS_TYPES.test(step));
  const typeChecks = ["typecheck", "type-check"].filter((name) => scripts.has(name));
  const needsBuild =
    typeChecks.length === 0 && checksTypes("build") && !["lint", "test"].some(checksTypes);
  const ofTest = scripts.steps("test");
  const others = ["lint", ...typeChecks, ...(needsBuild ? ["build"] : [])].filter((name) =>
    scripts.steps(name).some((step) => !ofTest.includes(step)),
  );
  return scripts.has("test") ? [...others, "test"] : others;
}
