// The simulation's part for candidates: what a judge says, and what must hold of every choice.
import { decisionsOf, followUpsOf } from "@/lib/run/notes/notes";
import { gateCommandsOf } from "@/lib/run/policy";
import { saying } from "./model";

export const CANDIDATE_PROMISES = {
  chosen:
    "a task goes on from exactly one candidate, and a judge can choose only one that passed the gate",
  unrepaired: "a candidate that failed is not repaired while another passes",
  losers: "a candidate never lands by itself, and nothing that a loser said counts",
};

/** It names any of the ids, be it one that failed, or one that there is not. */
export function verdict({ random }) {
  return saying({ winner: random.pick([1, "2", "Candidate 3", "best"]), why: "It is simpler." });
}

function hasPassed(run, work) {
  const commands = gateCommandsOf(run, work).join();
  const isFinished = work.phase === "ready" && work.saved?.files.length > 0;
  const isPass = (gate) =>
    gate.work === work.id &&
    gate.commit === work.saved.head &&
    gate.commands.join() === commands &&
    gate.result?.kind === "passed";
  return isFinished && (commands === "" || [...run.gates.values()].some(isPass));
}

function checkChoice({ work, choice }, before, after, check) {
  const contest = before.work.get(work).contests.at(-1);
  const candidates = contest.candidates.map((id) => before.work.get(id));
  const passed = candidates.filter((each) => hasPassed(before, each)).map(({ id }) => id);
  const about = `${choice.winner} was chosen by ${choice.by}, and ${passed} had passed`;
  check("chosen", contest.isOpen && contest.candidates.includes(choice.winner), about);
  check("chosen", choice.by === "default" || passed.includes(choice.winner), about);
  check("chosen", choice.by !== "gate" || passed.length === 1, about);
  check("unrepaired", passed.length === 0 || passed.includes(choice.winner), about);
  const areOver = [...contest.candidates, ...contest.judges].every((id) =>
    ["done", "cancelled"].includes(after.work.get(id).phase),
  );
  const isTaken = after.work.get(work).saved === before.work.get(choice.winner).saved;
  check("chosen", areOver && isTaken, `${work} did not go on from ${choice.winner} alone`);
}

export function checkCandidates(event, before, after, check, seen) {
  const work = before.work.get(event.work);
  if (event.type === "candidate-chosen") {
    seen.add(`chosen by ${event.choice.by}`);
    checkChoice(event, before, after, check);
  }
  if (event.type === "judge-assigned") {
    const { candidates } = work.contests.at(-1);
    const passed = candidates.filter((id) => hasPassed(before, before.work.get(id)));
    check("chosen", passed.length > 1, `${event.judge} has nothing to compare`);
  }
  if (event.type === "attempt-started") {
    check("unrepaired", !work.candidate || !work.spent[event.role], `${work.id} was repaired`);
    check("chosen", !work.contests?.at(-1).isOpen, `${work.id} began beside its candidates`);
  }
  if (event.type === "car-boarded" || event.type === "work-settled") {
    check("losers", !["candidate", "judge"].includes(work.kind), `${work.id} left by itself`);
  }
  if (after.notes !== before.notes) {
    const authors = [...decisionsOf(after), ...followUpsOf(after)].map(({ task }) => task);
    const strangers = authors.filter((id) => after.work.get(id).task.id !== id);
    check("losers", strangers.length === 0, `the notes of ${strangers} count`);
  }
}

/** Those that a person must hear of. A candidate that failed is nobody's to mend. */
export function stuckWork(run) {
  return [...run.work.values()]
    .filter(({ id, task, phase }) => phase === "blocked" || (phase === "failed" && id === task.id))
    .map(({ task, phase }) => ({ id: task.id, phase }));
}

/** The candidates and the judge that a task may be waiting for. */
export function awaitedStandIns(run, { contests }) {
  const { isOpen, candidates, judges } = contests?.at(-1) ?? {};
  const isAwaited = (id) => ["pending", "running", "blocked"].includes(run.work.get(id).phase);
  return isOpen ? [...candidates, ...judges].filter(isAwaited) : [];
}
