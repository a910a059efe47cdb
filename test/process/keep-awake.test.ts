import { expect, test } from "vitest";
import { writeScript } from "../repositories/helpers";
import { createRig, eventually } from "../rig/rig";

test.runIf(process.platform === "linux")(
  "the machine is kept awake until the driver ends",
  async () => {
    const rig = await createRig({ tasks: { a: [] }, config: { review: false } });
    const standIn = 'echo "$1" > ~/awake; shift 3; "$@"; echo over > ~/awake';
    writeScript(rig.folder, "bin/systemd-inhibit", standIn);
    Object.assign(rig.env, { PATH: `${rig.folder}/bin:${rig.env.PATH}`, WEFT_KEEP_AWAKE: "" });
    const running = rig.start();
    await rig.started("a");
    await eventually(() => expect(rig.read("../home/awake")).toBe("--what=idle:sleep\n"));
    running.child.kill("SIGKILL");
    await eventually(() => expect(rig.read("../home/awake")).toBe("over\n"));
  },
);
