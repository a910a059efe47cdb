import { expect, test } from "vitest";
import { lettersFor, messagesToBuilders } from "@/lib/run/attempts/messages";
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
    { id: "m1", text: "Use tabs.", isRepeat: true, sessions: ["s1"] },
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
