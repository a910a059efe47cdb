import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { matchesAny } from "@/lib/plan/claims";
import { accept } from "@/lib/run/accept";
import { checkResult } from "@/lib/run/attempts/result-block";
import { fold, record } from "@/lib/run/fold";
import { schedule } from "@/lib/run/schedule";

const PATHS = ["src/a.ts", "src/api/b.ts", "docs/c.md"];
const globs = fc.subarray(["src/**", "src/api/*.ts", "docs/**", "**/*.md"], { maxLength: 2 });
const task = fc.record({ files: globs, sharedFiles: globs, isManual: fc.boolean() });
const move = fc.tuple(
  fc.constantFrom("take", "take", "submit", "release", "skip", "retry"),
  fc.nat(20),
);

/** Plays the moves of clients who may be late or wrong, with the driver's decisions in between. */
function play(tasks, moves, check) {
  const started = {
    type: "run-started",
    kind: "open",
    id: "r",
    origin: {},
    settings: DEFAULT_SETTINGS,
    base: "0",
  };
  let run = fold(null, record(null, [started as never], 0));
  const take = (events) => {
    run = fold(run, record(run, events, 0));
  };
  for (const [index, { isManual, ...claims }] of tasks.entries()) {
    const how = isManual ? "manual" : "auto";
    const added = { id: `t${index}`, title: "T", content: "T", dependencies: [], ...claims };
    take([{ type: "tasks-added", tasks: [added], control: { starts: how, lands: how } }]);
  }
  for (const [kind, pick] of moves) {
    const work = `t${pick % tasks.length}`;
    const attempt = `a${(pick % Math.max(1, run.attempts.size)) + 1}`;
    const saved = run.work.get(run.attempts.get(attempt)?.work)?.saved;
    const edits = { base: "0", head: `${run.seq}`, files: [PATHS[pick % PATHS.length]] };
    const found = {
      attempt,
      includes: saved?.head ?? null,
      snapshot: { edits, markers: [], nested: [], dropped: [], remarks: [] },
    };
    const intent = {
      take: { type: "take", work, holder: "client" },
      submit: { type: "submit", ...found, reading: checkResult({ status: "done" }) },
      release: { type: "release", ...found, why: "Abandoned." },
      skip: { type: "skip", work },
      retry: { type: "retry", work, agent: null },
    }[kind];
    const before = run;
    const decision = accept(run, { kind: "person" }, intent, 0);
    if (decision.ok) take(decision.value);
    take(schedule(run, 0).events);
    check({ before, after: run, kind, attempt, edits, accepted: decision.ok });
  }
}

function holds(check) {
  const history = [
    fc.array(task, { minLength: 2, maxLength: 6 }),
    fc.array(move, { minLength: 10, maxLength: 40 }),
  ] as const;
  fc.assert(
    fc.property(...history, (tasks, moves) => play(tasks, moves, check)),
    { seed: 6, numRuns: 60 },
  );
}

const mayWrite = ({ files, sharedFiles }, path) => matchesAny(path, [...files, ...sharedFiles]);

test("nobody may write a file while another task that owns it is under way", () => {
  holds(({ after }) => {
    const underWay = [...after.work.values()].filter(({ phase }) =>
      ["running", "ready", "landing"].includes(phase),
    );
    for (const path of PATHS) {
      const writers = underWay.filter(({ task }) => mayWrite(task, path));
      if (writers.some(({ task }) => matchesAny(path, task.files))) expect(writers).toHaveLength(1);
    }
  });
});

test("a result is taken exactly when its claim is current and it kept to its files", () => {
  holds(({ before, kind, attempt, edits, accepted }) => {
    if (kind !== "submit") return;
    const work = [...before.work.values()].find(({ current }) => current === attempt);
    const hasNoClaims = work && work.task.files.length + work.task.sharedFiles.length === 0;
    const isHeld = work && before.attempts.get(attempt).by === "client";
    expect(accepted).toBe(Boolean(isHeld && (hasNoClaims || mayWrite(work.task, edits.files[0]))));
  });
});
