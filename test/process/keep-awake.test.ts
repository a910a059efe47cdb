import { expect, test } from "vitest";
import { createFleet } from "../remote/fleet";
import { writeScript } from "../repositories/helpers";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually, writesOwnFile } from "../rig/rig";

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
