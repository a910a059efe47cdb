import { setTimeout as sleep } from "node:timers/promises";
import { independent } from "../graphs";
import { createProject } from "../project";
import { row } from "../row";
import { megabytesOf, processorMs } from "../usage";

const SETTLE_SECONDS = 10;
const SECONDS = 20;

async function atRest(name: string, pid: number) {
  await sleep(SETTLE_SECONDS * 1000);
  const before = processorMs(pid);
  await sleep(SECONDS * 1000);
  const share = (100 * (processorMs(pid) - before)) / (SECONDS * 1000);
  return [
    {
      measure: `Idle ${name}'s memory`,
      value: megabytesOf(pid, "VmRSS"),
      unit: " MB",
      target: 120,
    },
    { measure: `Idle ${name}'s share of a core`, value: share, unit: "%", target: 1 },
  ];
}

row("idle", async () => {
  const { rig, weft, openManager } = await createProject(independent(3), { agent: "steered" });
  const { manager } = await openManager();
  await weft(["tasks", "--detach"]);
  await Promise.all(independent(3).map(({ id }) => rig.started(id)));
  const { pid } = await rig.status();
  return (await Promise.all([atRest("manager", manager.pid), atRest("driver", pid)])).flat();
});
