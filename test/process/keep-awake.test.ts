import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { keepAwake } from "@/server/process/keep-awake";
import { createFleet } from "../remote/fleet";
import { writeScript } from "../repositories/helpers";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually, writesOwnFile } from "../rig/rig";
import { scratch } from "./helpers";

function installStandIn(rig) {
  const standIn = 'echo "$1" > ~/awake; shift 3; "$@"; echo over > ~/awake';
  writeScript(rig.folder, "bin/systemd-inhibit", standIn);
  Object.assign(rig.env, { PATH: `${rig.folder}/bin:${rig.env.PATH}`, WEFT_KEEP_AWAKE: "" });
}

test.runIf(process.platform === "linux")(
  "the machine is kept awake until the driver ends",
  async () => {
    const rig = await createRig({ tasks: { a: [] }, config: { review: false } });
    installStandIn(rig);
    const running = rig.start();
    await rig.started("a");
    await eventually(() => expect(rig.read("../home/awake")).toBe("--what=idle:sleep\n"));
    running.child.kill("SIGKILL");
    await eventually(() => expect(rig.read("../home/awake")).toBe("over\n"));
  },
);

test.runIf(process.platform === "linux")("so is a worker's, while it has a job", async () => {
  onlyInLongSuite();
  const { rig, worker, start } = await createFleet({ tasks: { a: [] } });
  installStandIn(rig);
  await worker("one");
  const running = start();
  const agent = await rig.started("a");
  await eventually(() => expect(rig.read("../one/awake")).toBe("--what=idle:sleep\n"));
  await writesOwnFile(agent);
  await running.ended;
  await eventually(() => expect(rig.read("../one/awake")).toBe("over\n"));
});

// caffeinate(8): with a utility, -i prevents idle sleep for as long as that utility runs.
test("a Mac is kept awake by caffeinate, until Weft lets go", async () => {
  onlyInLongSuite();
  const { cwd } = scratch();
  const said = `${cwd}/awake`;
  writeScript(cwd, "caffeinate", `echo "$@" > ${said}; shift; "$@"; echo over > ${said}`);
  vi.stubEnv("PATH", `${cwd}:${process.env.PATH}`).stubEnv("WEFT_KEEP_AWAKE", "");
  onTestFinished(() => void vi.unstubAllEnvs());

  const letSleep = keepAwake("darwin");
  await eventually(() => expect(readFileSync(said, "utf8")).toBe("-i cat\n"));
  letSleep();
  await eventually(() => expect(readFileSync(said, "utf8")).toBe("over\n"));
});
