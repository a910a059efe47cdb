import { lowerBound, timedGraph } from "../graphs";
import { median, row } from "../row";
import { simulate } from "../simulate";

const GRAPHS_PER_CELL = Number(process.env.WEFT_BENCH_GRAPHS ?? 100);

const GRID = [12, 40, 200].flatMap((count) =>
  [3, 8, 32].flatMap((atOnce) =>
    [0.5, 3, 10].flatMap((gate) => [0, 0.1].map((failures) => ({ count, atOnce, gate, failures }))),
  ),
);

const TARGETS = [
  { name: "no failures", target: 1.05, holds: ({ failures }) => !failures },
  { name: "10% failing, up to 40 tasks", target: 1.1, holds: ({ count }) => count <= 40 },
  { name: "10% failing, 200 tasks, gates to 3 min", target: 1.15, holds: ({ gate }) => gate <= 3 },
  { name: "10% failing, 200 tasks, 10 min gates", target: 1.6, holds: () => true },
];

function medianRatio({ count, atOnce, gate, failures }, model) {
  const times = { agent: 360, gate: 60 * gate, gateSigma: 0.15, failures };
  const graphs = Array.from({ length: GRAPHS_PER_CELL }, (_, seed) =>
    timedGraph(seed, count, times),
  );
  return median(
    graphs.map((tasks) => simulate(tasks, atOnce, model) / lowerBound(tasks, atOnce, model)),
  );
}

function figuresOf(title: string, model: { sharedSlots: boolean }) {
  const cells = GRID.map((cell) => ({ ...cell, ratio: medianRatio(cell, model) }));
  console.table(cells);
  return TARGETS.map((group) => {
    const own = cells.filter((cell) => TARGETS.find(({ holds }) => holds(cell)) === group);
    const worst = own.reduce((a, b) => (b.ratio > a.ratio ? b : a));
    const met = own.filter(({ ratio }) => ratio <= group.target).length;
    return {
      measure: `${title}, ${group.name}`,
      baseline: "the lower bound",
      target: group.target,
      value: worst.ratio,
      detail: `met in ${met} of ${own.length} cells; worst: ${worst.count} tasks, ${worst.atOnce} at once, ${worst.gate} min gate`,
    };
  });
}

row("simulation", async () => [
  ...figuresOf("Simulated", { sharedSlots: false }),
  ...figuresOf("In shared slots", { sharedSlots: true }),
]);
