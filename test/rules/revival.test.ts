import { expect, test } from "vitest";
import { dueAlerts } from "@/lib/run/alerts";
import { Model, task } from "./model";

test("a watch restarts a run three times, and after that only a person does", () => {
  const model = new Model([task("a")]);
  model.decide();
  const isRevived = () => {
    model.send({ type: "revive-driver" });
    if (model.run.driverFault !== null) return false;
    return model.send({ type: "start-driver", pid: 2 }).ok;
  };
  expect(Array.from({ length: 5 }, isRevived)).toEqual([true, true, true, false, false]);
  expect(dueAlerts(model.run, model.now)).toMatchObject([
    { state: "interrupted", next: "weft resume r", message: expect.stringContaining("4 times") },
  ]);

  model.send({ type: "resume", reread: null });
  model.send({ type: "start-driver", pid: 3 });
  expect(Array.from({ length: 4 }, isRevived)).toEqual([true, true, true, false]);
});
