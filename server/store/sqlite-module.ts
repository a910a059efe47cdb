import { createRequire } from "node:module";
import path from "node:path";
import type Sqlite from "better-sqlite3";
import { messageOf, Refused } from "@/lib/refusal";

const load = createRequire(import.meta.url);

/** Version 13 ships its binaries, and crashes a Node before 22.14. On Linux it needs glibc 2.34. */
const PREBUILT = "better-sqlite3-prebuilt";
/** Version 12 runs anywhere, once its install script has downloaded or compiled a binary. */
const BUILT_ON_INSTALL = "better-sqlite3";

function loaded(name: string): typeof Sqlite {
  const Native: typeof Sqlite = load(name);
  // The binary is only read for the first database.
  new Native(":memory:").close();
  return Native;
}

function explained(error: unknown): Refused {
  if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") {
    return new Refused(
      "native-module",
      "SQLite is missing from this install of Weft. npm leaves it out when it can neither download nor compile it, and with --omit=optional.",
      "Install Weft again with Node 22.14 or newer, which needs no compiler. Or first install python3, make and a C++ compiler.",
    );
  }
  const reason = messageOf(error).split("\n", 1)[0] ?? "";
  const folder = path.dirname(load.resolve(`${BUILT_ON_INSTALL}/package.json`));
  return new Refused(
    "native-module",
    reason.startsWith("Could not locate the bindings file")
      ? `SQLite is not set up, because npm blocked the install script of ${BUILT_ON_INSTALL} (see npm's allow-scripts and ignore-scripts settings).`
      : `SQLite does not load in Node ${process.versions.node}, and may have been installed by another: ${reason}`,
    `Run that script with this Node: npm run install --prefix "${folder}"`,
  );
}

function find(): typeof Sqlite {
  try {
    if (Number(process.versions.napi) >= 10) return loaded(PREBUILT);
  } catch {
    // It has no binary for this system.
  }
  try {
    return loaded(BUILT_ON_INSTALL);
  } catch (error) {
    throw explained(error);
  }
}

let found: typeof Sqlite | undefined;

/** Loaded on first use, so that a broken install is explained and `weft --help` still works. */
export function sqliteModule(): typeof Sqlite {
  found ??= find();
  return found;
}
