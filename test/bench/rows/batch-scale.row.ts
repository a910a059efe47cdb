import { batchOfSleepers } from "../batches";
import { ratioOf, row } from "../row";

const MANY = Number(process.env.WEFT_BENCH_ITEMS ?? 200);
const FEW = Math.ceil(MANY / 10);
const AT_ONCE = 4;

row("batch-scale", async () => {
  const few = await batchOfSleepers({ items: FEW, seconds: 0, concurrency: AT_ONCE });
  const many = await batchOfSleepers({ items: MANY, seconds: 0, concurrency: AT_ONCE });
  return [
    {
      measure: `Time for each item, in a batch of ${MANY} instant items`,
      baseline: `a batch of ${FEW}`,
      target: 1.5,
      ...ratioOf([[many.ms / MANY, few.ms / FEW]]),
    },
    {
      measure: `Memory of that batch's own process`,
      value: many.megabytes,
      unit: " MB",
      target: 200,
    },
    {
      measure: `Most runs with a process at once, of those ${MANY}`,
      value: many.mostRuns,
      unit: "",
      detail: `${AT_ONCE} agents at once`,
    },
  ];
});
