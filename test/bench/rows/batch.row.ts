import { batchOfSleepers } from "../batches";
import { ratioOf, row } from "../row";

const ITEMS = Number(process.env.WEFT_BENCH_ITEMS ?? 20);
const SECONDS = Number(process.env.WEFT_BENCH_AGENT_SECONDS ?? 20);
const AT_ONCE = 4;

row("batch", async () => {
  const { ms } = await batchOfSleepers({ items: ITEMS, seconds: SECONDS, concurrency: AT_ONCE });
  const bound = 1000 * SECONDS * Math.ceil(ITEMS / AT_ONCE);
  const measure = `A batch of ${ITEMS} one-task items of ${SECONDS} s`;
  return [{ measure, baseline: "the lower bound", target: 1.15, ...ratioOf([[ms, bound]]) }];
});
