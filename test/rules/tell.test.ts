import fc from "fast-check";
import { expect, test } from "vitest";
import { lettersFor, messagesToBuilders, sessionToGoOnIn } from "@/lib/run/attempts/messages";
import { runStatus } from "@/lib/view/status";
import { agentEnding, Model, saying, task } from "./model";

function started(tasks: object[], settings: object = {}) {
  const model = new Model(tasks, { attempts: 1, validate: [], ...settings });
  model.decide();
  return model;
}

const tell = (model, to, actor?) => model.send({ type: "tell", to, text: "Use tabs." }, actor);
const deliver = (model, work, message = "m1") =>
  model.send({ type: "deliver-message", message, attempt: model.attemptOn(work).id });
const messagesOf = (model) => runStatus(model.run, { now: model.now, driverAlive: true }).messages;

function land(model, work) {
  const build = { onto: model.run.tip, kind: "commit", commit: `commit-${work}` };
  model.send({ type: "record-build", work, build });
  model.send({ type: "announce-landing", work });
  model.send({ type: "conclude-landing", landed: true });
  model.decide();
}

test("a message leaves the task's text and its attempt alone, and says when it has arrived", () => {
  const model = started([task("a"), task("b", { dependencies: ["a"] })]);
  const before = model.run.work.get("a");
  tell(model, { work: "a" });
  tell(model, { work: "b" });
  expect(model.decide().events).toEqual([]);
  expect(model.run.work.get("a")).toBe(before);
  expect(messagesOf(model)).toMatchObject([
    { task: "a", delivered: false, progress: "It is on its way." },
    { task: "b", delivered: false, progress: "It waits until the agent starts." },
  ]);

  deliver(model, "a");
  deliver(model, "a");
  expect(messagesOf(model)[0]).toMatchObject({ delivered: true, attempts: ["a1"] });
});

test("an agent that finishes before a message reaches it goes on with it, at no attempt", () => {
  const model = started([task("a")]);
  tell(model, { work: "a" });
  model.end("a", saying());

  const again = model.attemptOn("a");
  expect(again.start.kind).toBe("continue");
  expect(lettersFor(model.run, again)).toMatchObject([{ text: "Use tabs.", isRepeat: false }]);
  model.end("a", saying());
  expect(model.run.work.get("a").phase).toBe("landing");
});

test("a later attempt gets it as a repeat, and knows which session holds it", () => {
  const model = started([task("a")]);
  model.send({ type: "open-session", attempt: "a1", session: "s1" });
  tell(model, { work: "a" });
  deliver(model, "a");
  model.end("a", agentEnding({ kind: "stopped" }));
  expect(lettersFor(model.run, model.attemptOn("a"))).toEqual([
    { id: "m1", text: "Use tabs.", hasArrived: true, isRepeat: true, sessions: ["s1"] },
  ]);
});

const KILLED = { kind: "interrupted", why: "Its driver ended." };

test("wherever the driver is killed, the session that goes on holds each message once", () => {
  /** An attempt that dies after so many steps, and gives the messages that its session holds. */
  function play(model, sessions: Map<string, string[]>, steps: number): string[] {
    const attempt = model.attemptOn("a");
    const before = model.run.attempts.get(model.run.work.get("a").attempts.at(-2));
    const session = (before && sessionToGoOnIn(before)) ?? `session of ${attempt.id}`;
    const held = sessions.get(session) ?? [];
    sessions.set(session, held);
    model.send({ type: "open-session", attempt: attempt.id, session });
    const due = lettersFor(model.run, attempt).filter((each) => !each.sessions.includes(session));
    const all = [
      () => model.send({ type: "hand-over-messages", attempt: attempt.id }),
      ...due.flatMap(({ id }) => [() => held.push(id), () => deliver(model, "a", id)]),
    ];
    for (const step of all.slice(0, steps)) step();
    model.end("a", KILLED);
    return held;
  }
  const lives = fc.array(fc.record({ isTold: fc.boolean(), steps: fc.nat(6) }), { maxLength: 6 });
  fc.assert(
    fc.property(lives, (all) => {
      const model = started([task("a")]);
      const sessions = new Map();
      for (const { isTold, steps } of all) {
        if (isTold) tell(model, { work: "a" });
        play(model, sessions, steps);
      }
      expect(play(model, sessions, Infinity)).toEqual(model.run.messages.map(({ id }) => id));
    }),
    { seed: 1 },
  );
});

test.each([
  ["a kill before the message was handed over", false, KILLED, "s1"],
  ["a stop, which Weft sees to its end", true, agentEnding({ kind: "stopped" }), "s1"],
  ["a kill", true, KILLED, null],
  ["a lost worker", true, { ...KILLED, isLost: true }, null],
  ["a result that was saved before a kill", true, saying(), null],
])("with a message on its way, the session after %s", (_name, isHanded, ending, session) => {
  const model = started([task("a")]);
  model.send({ type: "open-session", attempt: "a1", session: "s1" });
  tell(model, { work: "a" });
  if (isHanded) model.send({ type: "hand-over-messages", attempt: "a1" });
  model.end("a", ending);

  expect(sessionToGoOnIn(model.run.attempts.get("a1"))).toBe(session);
  expect(lettersFor(model.run, model.attemptOn("a"))).toMatchObject([
    { hasArrived: false, isRepeat: session === null },
  ]);
});

test("the reviewer learns what the builders were told, and the tester not what the reviewer was", () => {
  const model = started([task("a")]);
  model.end("a", saying());
  tell(model, { work: "a" });
  tell(model, { role: "reviewer" });
  expect(messagesOf(model)[0].progress).toContain("only if its work is sent back");
  land(model, "a");

  const ids = (messages) => messages.map(({ id }) => id);
  const [reviewer, tester] = model.run.liveAttempts.map((id) => model.run.attempts.get(id));
  expect([reviewer.role, tester.role]).toEqual(["reviewer", "tester"]);
  expect(ids(lettersFor(model.run, reviewer))).toEqual(["m2"]);
  expect(ids(lettersFor(model.run, tester))).toEqual([]);
  expect(ids(messagesToBuilders(model.run, reviewer))).toEqual(["m1"]);
  expect(ids(messagesToBuilders(model.run, tester))).toEqual(["m1"]);
  expect(messagesOf(model)[0].progress).toContain("never arrived");
});

test("a message that no agent could get is refused, with the next step", () => {
  const model = started([task("a"), task("b"), task("c", { command: "make" })]);
  model.end("a", saying());
  land(model, "a");
  model.send({ type: "skip", work: "b" });
  const hints = ["a", "b", "c", "d"].map((work) => tell(model, { work }).refusal.hint);
  expect(hints).toEqual(
    ["weft reopen a", "weft retry b", "its command", "Its tasks: a, b, c"].map((words) =>
      expect.stringContaining(words),
    ),
  );
});

test("an agent of the run cannot tell its reviewer anything", () => {
  const model = started([task("a")]);
  const agent = { kind: "agent", run: "r", task: "a" };
  expect(tell(model, { role: "reviewer" }, agent).refusal.code).toBe("not-a-person");
});

test("a planner can be told something only while the plan is open", () => {
  expect(tell(new Model(null), { role: "planner" }).ok).toBe(true);
  const { refusal } = tell(new Model([task("a")]), { role: "planner" });
  expect(refusal.message).toContain("no planner would get the message");
});
