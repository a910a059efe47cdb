import { type Random, seeded } from "../rig/random";

/** Times are in seconds. */
export interface Planned {
  id: string;
  dependencies: string[];
  agent?: number;
  /** Each gate fails but the last, and is followed by the repair with its index. */
  gates?: number[];
  repairs?: number[];
}

function logNormal(random: Random, median: number, sigma: number) {
  const radius = Math.sqrt(-2 * Math.log(1 - random.next()));
  return median * Math.exp(sigma * radius * Math.cos(2 * Math.PI * random.next()));
}

export function chain(count: number): Planned[] {
  return Array.from({ length: count }, (_, index) => ({
    id: `t${index}`,
    dependencies: index === 0 ? [] : [`t${index - 1}`],
  }));
}

export function independent(count: number): Planned[] {
  return chain(count).map(({ id }) => ({ id, dependencies: [] }));
}

/** 8% are roots. The others need one to three of the recent tasks, the last 30% of the graph. */
export function randomGraph(seed: number, count: number): Planned[] {
  const random = seeded(seed);
  return independent(count).map(({ id }, index) => {
    const reach = Math.min(index, Math.ceil(0.3 * count));
    const wanted = index < 0.08 * count ? 0 : 1 + random.below(3);
    const needs = Array.from({ length: wanted }, () => `t${index - 1 - random.below(reach)}`);
    return { id, dependencies: [...new Set(needs)] };
  });
}

/** Uneven times around the given medians. An attempt is defective with the chance `failures`. */
export function timedGraph(seed: number, count: number, { agent, gate, gateSigma, failures }) {
  const [times, luck] = [seeded(seed + 1e6), seeded(seed + 2e6)];
  return randomGraph(seed, count).map((task) => {
    const repairs = [];
    while (luck.chance(failures)) repairs.push(logNormal(luck, agent / 2, 0.6));
    const gates = [0, ...repairs].map(() => logNormal(luck, gate, gateSigma));
    return { ...task, agent: logNormal(times, agent, 0.6), gates, repairs };
  });
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** Each task's end, if it starts when the last of its dependencies ends. */
function endsOf(tasks: Planned[], length: (task: Planned) => number) {
  const ends = new Map<string, number>();
  for (const task of tasks) {
    ends.set(task.id, Math.max(0, ...task.dependencies.map((id) => ends.get(id))) + length(task));
  }
  return ends;
}

/** No schedule with that many agents and gates at once lands every task sooner. */
export function lowerBound(tasks: Planned[], atOnce: number, { sharedSlots = false } = {}) {
  const agentWork = ({ agent, repairs }: Planned) => agent + sum(repairs);
  const gateWork = ({ gates }: Planned) => sum(gates);
  const [agents, gates] = [agentWork, gateWork].map((work) => sum(tasks.map(work)));
  return Math.max(
    ...endsOf(tasks, (task) => agentWork(task) + gateWork(task)).values(),
    (sharedSlots ? agents + gates : Math.max(agents, gates)) / atOnce,
  );
}

/** The same graph as a tool with stages runs it: each task waits for the whole stage before. */
export function withBarriers(tasks: Planned[]): Planned[] {
  const stages = endsOf(tasks, () => 1);
  const before = (id: string) => [...stages].filter(([, stage]) => stage === stages.get(id) - 1);
  return tasks.map((task) => ({ ...task, dependencies: before(task.id).map(([id]) => id) }));
}

/** Each task lets three more start. */
export function tree(count: number): Planned[] {
  return chain(count).map(({ id }, index) => ({
    id,
    dependencies: index === 0 ? [] : [`t${Math.floor((index - 1) / 3)}`],
  }));
}
