import { randomGraph } from "../graphs";
import { createProject } from "../project";
import { alternate, row } from "../row";

row("scale", async () => {
  let large: Awaited<ReturnType<typeof createProject>>;
  let megabytes = 0;
  const time = await alternate(
    3,
    async () => {
      large = await createProject(randomGraph(1, 2000));
      const result = await large.run();
      megabytes = Math.max(megabytes, result.megabytes);
      return result.ms;
    },
    async () => (await (await createProject(randomGraph(1, 200))).run()).ms,
  );
  const { weft, node } = large;
  const status = await alternate(
    21,
    async () => (await weft(["status"])).ms,
    async () => (await node(["-e", "0"])).ms,
  );
  return [
    {
      measure: "2,000 instant tasks",
      baseline: "200",
      target: 12,
      ...time,
    },
    { measure: "Driver's peak memory, 2,000 tasks", value: megabytes, unit: " MB", target: 200 },
    { measure: "`weft status`, 2,000 tasks", baseline: "`node -e 0`", target: 12, ...status },
  ];
});
