import { ROLES } from "@/lib/config/settings";
import { graphFaults } from "@/lib/plan/check";
import { SESSION_ROLES } from "@/lib/run/actors";
import { AUTOMATIC, MANUAL, PERSON } from "@/lib/run/state";
import { task } from "./model";

// Each gives the fields of an intent of its type.

const anyWork = ({ random, run }) => ({ work: random.pick([...run.work.keys()]) });
const anyTask = ({ random, run }) => random.pick(run.tasks)?.id ?? "none";
const anyFinding = ({ random, run }) => ({
  finding: random.pick([...run.findings.keys()].slice(-2)) ?? "f0",
});
const nothing = () => ({});

/** Most often work in that phase, so that the intent is not nearly always refused. */
const workIn =
  (phase, more = {}) =>
  (world) => {
    const fitting = [...world.run.work.values()].filter((work) => work.phase === phase);
    const work = world.random.chance(0.8) && world.random.pick(fitting)?.task.id;
    return { ...(work ? { work } : anyWork(world)), ...more };
  };

const heldAttempt = (fieldsOf) => (world) => {
  const { random, run } = world;
  const held = run.liveAttempts.filter((id) => run.attempts.get(id).by !== "agent");
  const id = random.pick(held) ?? random.pick([...run.attempts.keys()]);
  return id ? fieldsOf(world, id) : { attempt: "none" };
};

function newTask(world) {
  const { random, run } = world;
  const id = random.chance(0.3) ? anyTask(world) : `n${run.seq}`;
  const place = random.chance(0.3)
    ? { parent: anyTask(world) }
    : { dependencies: [anyTask(world)] };
  return task(id, { ...place, ...(random.chance(0.2) && { validate: ["true"] }) });
}

/** Commits that were made elsewhere, one on the other. Some the run may have already. */
export function broughtChain(world, name = `b${world.random.pick([0, world.run.seq])}`) {
  const { random, run } = world;
  let base = random.pick(["base", run.tip]);
  const brought = Array.from({ length: 1 + random.below(3) }, (_, index) => {
    const id = `${name}/${index}`;
    const edits = { base, head: world.commit(base, [id]), files: [`f${random.below(3)}`] };
    base = edits.head;
    const dependencies = index > 0 ? [`${name}/${index - 1}`] : [];
    const said = { message: `Build ${id}`, summary: null, decisions: [] };
    return { task: task(id, { dependencies }), edits, ...said };
  });
  return { brought };
}

/** The user's files as they might be on disk by now. */
function rereading(world) {
  const { random, run } = world;
  const id = anyTask(world);
  const planned = [...run.work.values()].flatMap((work) => work.planned ?? []);
  const revised = (fields) =>
    planned.map((each) => (each.id === id ? { ...each, ...fields } : each));
  const tasks = random.pick([
    null,
    planned.filter((each) => each.id !== id),
    [...planned, task(`p${run.seq}`, { dependencies: [id] })],
    revised({ dependencies: [anyTask(world)] }),
    revised({ done: !run.work.get(id)?.task.done }),
  ]);
  const hasPlan = run.policy.name === "sealed" && tasks && graphFaults(tasks).length === 0;
  const settings = random.chance(0.3)
    ? random.pick([{ validate: [`check ${run.seq}`] }, { validate: ["other"], reviewers: [] }])
    : {};
  return { reread: world.reread(settings, hasPlan ? tasks : null) };
}

/** What a look at the pull request might find: a thread, a red check, a conflict, or some of them. */
export function forgeNews(world) {
  const { random, run } = world;
  const head = run.pullRequest?.pushed ?? run.tip;
  const said = { title: "No.", detail: null, file: null, line: null, commit: head };
  const feedback = [
    { ...said, keys: [`k${run.seq}`], about: { kind: "thread", thread: "t", url: null } },
    { ...said, keys: [`check:unit@${head}`], about: { kind: "check", name: "unit" } },
  ].filter(() => random.chance(0.7));
  const conflicts = random.chance(0.2);
  const base = conflicts && world.commit("base", [`upstream-${run.seq}`]);
  const edits = { base: "base", head: base, files: ["f0"] };
  const pushed = { branch: "origin/main", diffBase: base };
  return {
    head,
    feedback,
    conflicts,
    incoming: conflicts ? { edits, pushed, isBase: true } : null,
  };
}

/** What people, clients and agents ask for. */
export const REQUESTS = {
  "approve-plan": nothing,
  replan: ({ run }) => ({ objection: `Not like ${run.seq}.` }),
  "edit-spec": ({ run }) => ({ text: `Spec ${run.seq}` }),
  "save-plan": () => ({ planPath: "/repo/tasks", specPath: "/repo/spec.md" }),

  "add-tasks": (world) => ({
    tasks: [newTask(world)],
    control: world.random.pick([AUTOMATIC, MANUAL]),
  }),
  "edit-task": (world) => ({
    ...anyWork(world),
    changes: world.random.pick([
      { content: `Text ${world.run.seq}` },
      { dependencies: [anyTask(world)] },
      { validate: ["true"] },
    ]),
  }),
  "join-tasks": (world) => ({ work: anyTask(world), other: anyTask(world) }),
  "reopen-task": workIn("done", { note: null }),
  "take-follow-up": ({ random, run }) => ({
    number: 1 + random.below(run.notes.followUps.length + 1),
  }),
  skip: anyWork,
  retry: (world) => ({
    ...workIn(world.random.pick(["cancelled", "cancelled", "failed"]), { agent: null })(world),
    ...(world.random.chance(0.3) && { candidates: { count: 1 + world.random.below(2) } }),
  }),
  answer: workIn("blocked", { answer: "The first." }),
  tell: (world) => ({
    to: world.random.chance(0.7) ? workIn("running")(world) : { role: world.random.pick(ROLES) },
    text: "Mind the gap.",
  }),

  start: workIn("pending", { lands: "manual" }),
  recall: workIn("running"),
  take: (world) => workIn("pending", { holder: world.random.pick([PERSON, "client"]) })(world),
  checkpoint: heldAttempt((world, id) => world.found(id)),
  submit: heldAttempt((world, id) => world.submission(id)),
  release: heldAttempt((world, id) => ({ ...world.found(id), why: "Given up." })),
  entrust: anyWork,
  land: workIn("ready"),
  "waive-gate": workIn("ready"),

  stop: nothing,
  resume: rereading,
  refresh: rereading,
  "dismiss-needs": ({ run }) => ({ keys: [`k${run.seq}`] }),
  "choose-queue": ({ random }) => ({ queue: random.pick([null, { elastic: false }]) }),

  "request-review": nothing,
  comment: ({ run }) => ({
    place: { commit: run.tip, file: null, line: null },
    comment: { text: "No." },
  }),
  "edit-comment": (world) => ({ ...anyFinding(world), comment: { text: "Rather not." } }),
  resolve: anyFinding,
  reopen: anyFinding,
  "request-changes": ({ run }) => ({ commit: run.tip, text: "Once more." }),
  approve: ({ run }) => ({ commit: run.tip }),
  drop: nothing,
  "take-feedback": (world) => ({ ...forgeNews(world), retry: world.random.chance(0.5) }),
  "leave-out-feedback": ({ run }) => ({ keys: run.pullRequest?.left[0]?.keys ?? ["k0"] }),
  "reject-feedback": ({ run }) => ({ diffBase: run.diffBase }),
  "watch-pull-request": ({ random }) => ({ on: random.chance(0.5) }),

  "note-dispatch": (world) => ({
    tasks: [anyTask(world)].filter((id) => id !== "none"),
    client: "client",
  }),
  "collect-result": (world) => ({ ...anyWork(world), result: "done" }),
  "start-session": () => ({ goal: "Ship it." }),
  "resume-session": nothing,
  "end-session": nothing,
  "close-revision": nothing,
  "claim-integration": workIn("ready", { holder: "client" }),
  "close-integration": anyWork,
  "hold-back": workIn("ready", { question: "Is it wanted?" }),
};

const liveAttempt =
  (more) =>
  ({ random, run }) => {
    const attempt = random.pick(run.liveAttempts);
    return attempt && { attempt, ...more };
  };

/** What the driver may truthfully report at any moment. The world sends the rest as they happen. */
export const REPORTS = {
  "fail-driver": () => ({ message: "The disk is full." }),
  "revive-driver": nothing,
  "record-alert": ({ run }) => ({ key: `k${run.seq}` }),
  "record-base-gate": () => ({ result: { kind: "passed", flaky: false, warnings: [] } }),
  "load-plan": () => ({ tasks: [] }),
  "request-plan": () => ({ unseen: true }),
  "bring-edits": broughtChain,
  notice: () => ({ text: "Something happened.", work: null }),
  "place-hold": ({ random }) => ({
    hold: { kind: random.pick(["branch", "signing"]), message: "Held.", hint: "Mend it." },
  }),
  "lift-hold": ({ random }) => ({ kind: random.pick(["apply", "branch", "signing"]) }),
  "place-attempt": (world) => {
    const attempt = world.random.pick(world.run.liveAttempts);
    return attempt && world.placing(attempt);
  },
  "open-session": liveAttempt({ session: "s" }),
  "hand-over-messages": liveAttempt({}),
  "report-usage": (world) =>
    liveAttempt({ usage: { inputTokens: world.run.seq, outputTokens: null, costUsd: 0.5 } })(world),
  "report-setup": ({ random, run }) => ({
    job: random.pick(run.liveGates) ?? "g0",
    setup: { how: "installed", ms: 1, repeatedMs: 0 },
  }),
  "see-ceilings": ({ random, run }) => {
    const ceiling = (live) => random.pick([null, { most: live.length, why: "a free place" }]);
    const agents = run.liveAttempts.filter((id) => run.attempts.get(id).by === "agent");
    return { ceilings: { agents: ceiling(agents), gates: ceiling(run.liveGates) } };
  },
  "hear-usage-limits": ({ random, model: { now } }) => ({
    limits: random.pick([
      [],
      [{ provider: "claude", until: now + 900, message: "No.", metAt: now }],
    ]),
  }),
  "check-target": nothing,
  squash: () => ({ tip: "an earlier tip", parents: ["base"], title: "All" }),
  "tend-feedback": forgeNews,
  "observe-checks": ({ run }) => ({ head: run.pullRequest?.pushed, passed: ["unit"] }),
  "retry-delivery": nothing,
  "offer-result": ({ run }) => ({ commit: run.tip }),
  "clear-apply": ({ run }) => ({ commit: run.tip }),
  "confirm-layout": ({ run }) => ({
    layout: { commit: run.tip, parts: {}, cases: [] },
    diffBase: run.diffBase,
  }),
  "deliver-project": () => ({ companions: { requests: [], verdict: "" } }),
  "pass-on-pull-request": () => ({ to: "later" }),
  "see-workers": () => ({ seen: { version: "1", workers: [], trouble: null } }),
  "take-job": ({ random, run }) => ({ job: random.pick(run.liveGates) ?? "g0", worker: "w" }),
};

export const ACTORS = [
  { kind: "person" },
  { kind: "assistant" },
  { kind: "driver" },
  { kind: "agent", run: "r" },
  ...SESSION_ROLES.map((role) => ({ kind: "client", role, name: "client" })),
];
