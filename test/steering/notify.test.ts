import { describe, expect, test } from "vitest";
import { UNKNOWN_USAGE } from "@/lib/agents/report";
import { openRun } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually, taskIn, writesOwnFile } from "../rig/rig";

const notify = 'echo "$WEFT_STATE|$WEFT_WAITING_FOR|$WEFT_TASK|$WEFT_MESSAGE" >> ~/told';
const told = (rig) => rig.read("../home/told")?.trimEnd().split("\n") ?? [];

describe("the notify command", () => {
  test("runs once for a question, at once, and once at the end, also from a background driver", async () => {
    const rig = await createRig({ tasks: { a: [], b: [] }, config: { notify, review: false } });
    await rig.run("--detach");
    const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
    const message = `Is "$(touch ~/ran)" safe?`;
    await a.finish({}, { status: "needs_help", message });
    const question = `waiting|answer|a|Task a asks: ${message}`;
    await eventually(() => expect(told(rig)).toEqual([question]));

    await writesOwnFile(b);
    expect((await rig.weft("wait")).code).toBe(3);
    rig.on.worker = writesOwnFile;
    await rig.weft("answer", "a", "Yes.");
    await rig.weft("wait");
    await rig.weft("resume");

    expect(told(rig)).toEqual([question, "done|||Applied to main."]);
    expect(rig.read("../home/ran")).toBeNull();
  });

  test("runs for each failure, and one that hangs is stopped and reported", async () => {
    onlyInLongSuite();
    const rig = await createRig({
      tasks: { a: { command: "exit 1" } },
      config: { notify, attempts: 1 },
    });
    await rig.run();
    await rig.weft("resume");
    expect(told(rig)).toEqual(Array(2).fill(expect.stringMatching(/^failed\|\|a\|Task a failed/)));

    rig.configure({ notify: "sleep 600", attempts: 1, timeouts: { notify: 0.2 } });
    const { code, json } = await rig.weft("resume", "--json");
    expect(code).toBe(1);
    expect(json.notices.join()).toContain("The notify command timed out after 0.2 s");
  });

  test("runs at a usage limit while the driver waits, and not for a stop", async () => {
    const rig = await createRig({ tasks: { a: [] }, config: { notify } });
    const running = rig.start();
    await rig.started("a");
    // Only the built-in agents' streams tell of a limit, so the report is handed in from here.
    const end = {
      kind: "usage-limit",
      message: "Limit.",
      resetsAt: Date.now() + 3_600_000,
    } as const;
    const report = { end, tail: "", usage: UNKNOWN_USAGE, session: null };
    const { log } = await openRun(rig.root);
    send(log, {
      type: "finish-attempt",
      attempt: "a1",
      ending: { kind: "agent", report },
      snapshot: null,
    });

    await eventually(() => expect(told(rig)).toHaveLength(1));
    expect(taskIn(await rig.status(), "a").waitsFor).toContain("waits for steered until");
    await rig.weft("stop");
    await running.ended;
    expect(told(rig)).toEqual([expect.stringMatching(/^waiting\|usage-limit\|\|steered is at/)]);
  });
});
