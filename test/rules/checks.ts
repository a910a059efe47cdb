import { runReport } from "@/lib/report/report";
import { blockerOf } from "@/lib/run/blockers";
import { allNeeds } from "@/lib/run/needs";
import { isReferred, openFindings } from "@/lib/run/queries";
import { checksOf } from "@/lib/run/review/checks";
import { standing } from "@/lib/run/standing";
import { awaitedStandIns, stuckWork } from "./candidate-histories";
import type { Check } from "./promises";
import type { World } from "./world/world";

const ancestorsOf = (run, id) => {
  const { parent } = run.work.get(id).task;
  return parent === undefined || run.work.get(parent).task.done
    ? []
    : [parent, ...ancestorsOf(run, parent)];
};

function checkBrought({ model }: World, event, run, check: Check) {
  const { brought, attempts } = run.work.get(event.work);
  if (!brought || attempts.length > 0 || event.holder !== null) return;
  const causes = ["car-ejected", "work-outdated", "work-reopened", "answered"];
  const hasCause = model.log.some(({ type, work }) => work === event.work && causes.includes(type));
  check("brought", hasCause, `${event.work} got an agent for nothing`);
}

export function checkStart(world: World, event, run, check: Check) {
  // Nothing is built in an attempt that only gives a new commit message.
  if (run.work.get(event.work).rewording && event.holder === null) return;
  const { head } = world.startingPoint(event);
  checkBrought(world, event, run, check);
  const isEarly = run.work.get(event.work).kind === "task" && run.planning?.stage !== "accepted";
  check("planned", !run.planning || !isEarly, `${event.work} began unapproved`);
  for (const id of run.work.get(event.work).task.dependencies) {
    if (ancestorsOf(run, event.work).includes(id)) continue;
    if (ancestorsOf(run, id).includes(run.work.get(event.work).task.id)) continue;
    const needed = run.work.get(id);
    const isThere =
      world.wasRewritten ||
      // It is merged into its host, which takes up what both need when it lands.
      (event.role === "resolver" && run.work.get(event.work).joined) ||
      needed.commit === null ||
      needed.task.readOnly ||
      world.holds(head).has(id);
    check("starts", needed.phase === "done" && isThere, `${event.work} started without ${id}`);
  }
}

export function checkLanding(event, run, check: Check) {
  const work = run.work.get(event.work);
  const isLeftForLater =
    run.settings.validateAt === "end" &&
    work.kind !== "merge" &&
    (run.policy.name === "sealed" || work.task.parent !== undefined);
  const isSquash = work.squashOnto && work.saved.files.length === 0;
  const isOff =
    isSquash || work.task.validate === false || work.skipGate || work.joined || isLeftForLater;
  const passed = [...run.gates.values()].some(
    ({ commit, result }) => commit === event.commit && result?.kind === "passed",
  );
  check("gated", isOff || passed, `${event.work} landed ungated`);
  const isOnBranch = run.train.find((car) => car.work === work.id).into === null;
  const isWritten = work.kind !== "merge" || work.squashOnto || work.proposal;
  if (run.settings.commitCheck && isOnBranch && isWritten && !work.skipGate) {
    const isChecked = [...run.gates.values()].some(
      (gate) => gate.commit === event.commit && gate.commitCheck && gate.result?.kind === "passed",
    );
    check("message", isChecked, `${event.work} landed with its message unchecked`);
  }
  check("once", !run.landings.some((old) => old.work === event.work), `${event.work} landed twice`);
}

const hasGatedGuest = (run, { id }) =>
  [...run.work.values()].some(
    ({ joined, task, phase }) =>
      joined && phase === "done" && task.parent === id && task.validate !== false,
  );

/** `company` holds, for each gate, those that ran beside it on the same machine. */
export function checkTurns(event, before, after, company: Map<string, string[]>, check: Check) {
  if (event.type === "gate-started") {
    for (const gate of before.liveGates) company.get(gate)?.push(event.gate);
    company.set(event.gate, [...before.liveGates]);
  }
  if (event.type === "gate-ended") {
    const isNear = (gate) => after.gates.get(gate).worker === after.gates.get(event.gate).worker;
    company.set(event.gate, company.get(event.gate)?.filter(isNear));
  }
  if (event.type === "gate-started" && (event.alone || before.gatesTakeTurns)) {
    check("limits", before.liveGates.length === 0, `${event.gate} did not wait for its turn`);
  }
  const blaming =
    event.type === "car-ejected" && event.failure.reason === "gate-failed"
      ? before.train.find(({ work }) => work === event.work).gate
      : event.type === "round-gated" && event.verdict === "failed" && before.rounds.at(-1).gate;
  check("alone", !company.get(blaming)?.length, `${blaming} had company`);
}

export function checkMessages(event, run, log, check: Check) {
  const { id, role, provider, rewords, work: own } = run.attempts.get(event.attempt);
  const work = role === "judge" ? own : run.work.get(own).task.id;
  const since = log.slice(
    log.findLastIndex((e) => e.type === "attempt-started" && e.attempt === id),
  );
  for (const { type, message, to } of provider === null ? [] : since) {
    if (type !== "message-sent" || (to.work !== work && to.role !== role)) continue;
    const times = since.filter(
      (e) => e.type === "message-delivered" && e.message === message && e.attempt === id,
    ).length;
    // One that only rewords a commit could act on none, so the message must stay undelivered.
    check("told", times === (rewords ? 0 : 1), `${id} got ${message} ${times} times`);
  }
}

function checkGateOfApply(world: World, run, check: Check) {
  const { log } = world.model;
  const tip = world.sameTree.get(run.tip) ?? run.tip;
  const passed = [...run.gates.values()].some(
    ({ commit, result, commands }) =>
      [tip, run.tip].includes(commit) &&
      result?.kind === "passed" &&
      run.settings.validate.every((command) => commands.includes(command)),
  );
  const last = run.work.get(run.landings.findLast(({ commit }) => commit === tip)?.work ?? "");
  const approval = run.approval && log.findLast(({ type }) => type === "approved");
  const isWaived =
    last?.skipGate ||
    (last?.task.validate === false && !hasGatedGuest(run, last)) ||
    approval?.by === "A person";
  check("applied", passed || isWaived, `${run.tip} was applied ungated`);
}

export function checkIntent(world: World, { intent, actor, before }, check: Check) {
  const { run } = world;
  if (intent.type === "approve" && world.isFollowing) {
    check("safe", before.rounds.at(-1).gateVerdict === "passed", "next approved a red result");
  }
  if (actor.kind !== "agent" || run === before) return;
  const judges = (each) => [
    each.settings,
    each.inputs,
    each.approval,
    each.planning,
    each.rounds,
    each.findings,
    each.fixPassesSpent,
    each.settledCostUsd,
    each.stopRequested,
    each.messages,
  ];
  const isLoosened = ({ id, task, skipGate, spent }) => {
    const old = before.work.get(id);
    if (!old || old.phase === "done")
      return task.validate !== undefined && id === intent.tasks?.[0].id;
    const gotAttempts = (spent.worker ?? 0) < (old.spent.worker ?? 0);
    return task.validate !== old.task.validate || (skipGate && !old.skipGate) || gotAttempts;
  };
  const isOthers = ({ id, planned, joined }) => planned || joined || id === actor.task;
  const skipsOthers = intent.type === "skip" && isOthers(before.work.get(intent.work));
  const addsFreely = intent.control?.starts === "auto" && intent.tasks[0].parent === undefined;
  check("judged", !skipsOthers && !addsFreely, `${intent.type} reached beyond its subtasks`);
  const isSame = judges(before).every((part, index) => part === judges(run)[index]);
  check("judged", isSame && ![...run.work.values()].some(isLoosened), `by ${intent.type}`);
}

export function checkReviewers(event, run, check: Check) {
  const reviewers = [...(run.settings.fileReviewers ?? []), ...run.settings.reviewers];
  const named = (id) => reviewers.find((each) => each.id === id);
  if (event.type === "finding-raised" && event.finding.source === "reviewer") {
    const { reviewer = "code", severity } = event.finding;
    const allowed = { never: ["minor"], blocker: ["minor", "blocker"] }[named(reviewer)?.blockAt];
    check("own", allowed?.includes(severity) ?? true, `${reviewer} raised a ${severity}`);
  }
  if (event.type !== "review-assigned") return;
  for (const { id, reviewer } of event.findings.map((each) => run.findings.get(each))) {
    const isPresent = named(reviewer) && !named(reviewer).files;
    check("own", !isPresent || reviewer === event.reviewer, `${id} went to ${event.check}`);
  }
}

export function checkRewording(event, before, after, check: Check) {
  const attempt = event.type === "attempt-ended" && before.attempts.get(event.attempt);
  if (!attempt?.rewords) return;
  const [old, work] = [before, after].map((run) => run.work.get(attempt.work));
  const spent = ({ spent }) => spent[attempt.role] ?? 0;
  const isFree = work.saved === old.saved && spent(work) <= spent(old) && work.rewordings <= 3;
  check("message", isFree, `${attempt.id} did more than reword`);
}

/** `unasked` holds each look that gave agents something to do. */
export function checkPullRequest(run, { intent, before }, unasked: number[], check: Check) {
  const isMore = (table) => run[table].size > before[table].size;
  const isOpened = openFindings(run).length > openFindings(before).length;
  if (intent.type === "tend-feedback" && (isMore("work") || isOpened)) unasked.push(run.seq);
  check("rounds", unasked.length <= run.settings.prRounds, `looks at ${unasked} all sent agents`);
  for (const { finding, about, answer } of run.pullRequest?.items ?? []) {
    const [was, is] = [before, run].map((each) => each.findings.get(finding)?.state);
    if (about.kind === "check" && is === "fixed" && was !== "fixed") {
      check("checks", intent.type === "observe-checks", `${finding} was fixed by ${intent.type}`);
    }
    if (intent.type !== "record-answer" || intent.finding !== finding) continue;
    const isFirst = !before.pullRequest.items.find((item) => item.finding === finding).answer;
    check("answers", answer && isFirst && run.pullRequest.pushed === run.tip, finding);
  }
}

export function checkBlockers(world: World, check: Check) {
  const { run, now } = world.model;
  for (const work of run.work.values()) {
    if (work.phase !== "pending" && work.phase !== "ready") continue;
    const blocker = blockerOf(run, work, now);
    const isTrue = blocker?.on !== "agent" || world.agents.length === run.settings.concurrency;
    check("blocked", blocker !== null && isTrue, `${work.id} is ${work.phase} on ${blocker?.on}`);
  }
}

export function checkNeeds({ model: { run, now } }: World, check: Check) {
  const stuck = stuckWork(run);
  if (run.dropped || stuck.length === 0) return;
  const needs = allNeeds(run, standing(run, { now, driverAlive: true }), now);
  for (const { id, phase } of stuck) {
    const kind = phase === "blocked" ? "answer" : "failure";
    const isListed = needs.some((need) => need.kind === kind && need.task === id && need.next);
    check("needed", isListed, `${id} is ${phase}, and nobody is told`);
  }
}

export function checkReport({ model: { run, now } }: World, check: Check) {
  const lines = runReport(run, { now, driverAlive: true }).sections.flatMap((each) => each.lines);
  const labelsOf = (of, id) =>
    lines.filter(({ source }) => source.of === of && source.id === id).map(({ label }) => label);
  for (const { id, kind, phase, attempts } of run.work.values()) {
    if (kind !== "task" || (phase === "done" && attempts.length === 0)) continue;
    const labels = labelsOf("task", id);
    const isTrue =
      labels.includes("Skipped") === (phase === "cancelled") &&
      (phase === "done" || !labels.includes("Landed"));
    check("shown", isTrue, `${id} is ${phase}, and shown as ${labels}`);
  }
  for (const { id, state, submitted, remarks } of run.findings.values()) {
    const [label] = labelsOf("finding", id);
    const wasFixed = state !== "open" && remarks.some(({ kind }) => kind === "fixed");
    check("shown", label === "Fixed" ? wasFixed : !!label || !submitted, `${id} is ${label}`);
  }
}

function checkProof(run, { proof, gateVerdict }, check: Check) {
  const isTold = (of, file) =>
    [...run.findings.values()].some(
      (each) => each.proof?.of === of && each.proof.marks.includes(file),
    ) ||
    (!checksOf(run).some(({ kind }) => kind === "review") &&
      run.notices.some(({ text }) => text.includes(file)));
  for (const { file } of proof.weakened)
    check("flagged", isTold("weakened", file), `${file} was not`);
  const old = proof.trials["old-tests"];
  if (!old?.commit || gateVerdict === "failed") return;
  const { kind, cause } = run.gates.get(proof.gates["old-tests"]).result;
  const areTold = old.files.every(({ file }) => isTold("old-tests", file));
  check(
    "flagged",
    kind === "passed" || cause === "ran out of time" || areTold,
    "the old tests failed unseen",
  );
}

export function checkReviewer({ findings }, run, check: Check) {
  const { proof } = run.rounds.at(-1);
  const isOver = proof && (!proof.trials["old-tests"] || proof.outcomes["old-tests"]);
  const missed = [...run.findings.values()].filter(
    ({ id, unjudged }) => unjudged && !findings.includes(id),
  );
  check("proved", Boolean(isOver) && missed.length === 0, "the reviewer came too early");
}

export function checkApply(world: World, run, check: Check) {
  checkGateOfApply(world, run, check);
  if (run.policy.applies === "each-landing") return;
  for (const work of run.work.values()) {
    if (work.kind !== "task") continue;
    const isDue =
      !world.wasRewritten && work.phase === "done" && work.commit !== null && !work.task.readOnly;
    check("once", !isDue || world.holds(world.branch).has(work.id), `${work.id} is missing`);
    check(
      "once",
      ["done", "cancelled"].includes(work.phase),
      `applied with ${work.id} ${work.phase}`,
    );
  }
  const round = run.rounds.at(-1);
  const open = [...run.findings.values()].filter(
    (f) => f.state === "open" && f.severity !== "minor" && !f.unjudged && !isReferred(f),
  );
  check(
    "approval",
    open.every(({ id }) => run.approval?.overrode.includes(id)),
    "applied with findings open",
  );
  checkProof(run, round, check);
  check("tried", round.couldNotRun === null || run.approval !== null, "applied untried");
  const wasBuilt = [...run.work.values()].some((work) => work.kind === "task" && work.commit);
  if (!run.settings.review || !wasBuilt || round.gateVerdict !== "passed") return;
  // One that reads only some files may have been skipped.
  const { reviewers, fileReviewers } = run.settings;
  const due = [...(fileReviewers ?? [{ id: "code" }, { id: "tester" }]), ...reviewers]
    .filter(({ files }) => !files)
    .map(({ id }) => round.checks[{ code: "code", tester: "live" }[id] ?? `reviewer:${id}`]);
  for (const id of [...due, ...Object.values(round.checks)]) {
    const last = run.work.get(id)?.attempts.at(-1);
    check("nonsense", last !== undefined && !world.nonsense.has(last), `applied on ${last}`);
  }
}

export function checkRest(world: World, check: Check) {
  const { run, now } = world.model;
  const { state, waitingFor, next, message } = standing(run, { now, driverAlive: true });
  const isNamed = state === "failed" || (state === "waiting" && waitingFor !== null);
  check("explained", state === "done" || (isNamed && !!next && !!message), `rests as ${state}`);
  if (run.dropped || ["usage-limit", "limit", "login", "branch", "budget"].includes(waitingFor))
    return;
  // Whatever starts next builds on the merged target, so it depends on that merge.
  const isStuckMerge = ({ kind, phase }) =>
    kind === "merge" && !["done", "cancelled"].includes(phase);
  const isRunHeld = run.holds.some(({ kind }) => kind === "signing" || kind === "branch");
  if (run.foreign || isRunHeld || [...run.work.values()].some(isStuckMerge)) return;

  const family = (id) =>
    [...run.work.keys()].filter((other) =>
      [other, ...ancestorsOf(run, other)].includes([id, ...ancestorsOf(run, id)].at(-1)),
    );
  const isHeld = (id, seen = new Set()) => {
    if (seen.has(id) || !seen.add(id)) return false;
    const work = run.work.get(id);
    const { phase, task } = work;
    if (phase === "done" && task.parent === undefined) return false;
    const blocker = blockerOf(run, work, now);
    if (
      ["failed", "blocked", "running"].includes(phase) ||
      ["start", "merge", "budget", "hold", "plan", "branch"].includes(blocker?.on)
    )
      return true;
    if (blocker?.work && isHeld(blocker.work.id, seen)) return true;
    const others = [...task.dependencies, ...family(task.id), ...awaitedStandIns(run, work)];
    return others.some((other) => isHeld(other, seen));
  };
  for (const { id, kind, phase } of run.work.values()) {
    if (kind !== "task" || phase === "done" || phase === "cancelled") continue;
    check("contained", isHeld(id), `${id} is ${phase} for no reason`);
  }
}
