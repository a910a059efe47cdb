import fc from "fast-check";
import { expect, test } from "vitest";
import { standing } from "@/lib/run/standing";
import { edgeId, planGraph } from "@/lib/view/graph";
import { idInGroup, joinedGraph, layOutGroups } from "@/lib/view/graph-groups";
import {
  itemGraph,
  jointGraph,
  openItems,
  plannedGraph,
  repositoryFaces,
  withRepositories,
} from "@/lib/view/graph-item";
import { layOut, NODE_HEIGHT, NODE_WIDTH } from "@/lib/view/graph-layout";
import { ended, landed, started, story, tasksOf } from "./story";

const drawn = (draw, run) => draw(run, standing(run, { now: 0, driverAlive: true }));
const arrows = ({ edges }) => edges.map(({ from, to }) => `${from} > ${to}`);

test("an item is its tasks, and one node that quotes the step that matters most", () => {
  const { at, run } = story({ a: [], b: ["a"], c: [] });
  at(1, started("a1", "a"));
  const graph = drawn(itemGraph, run());
  expect(graph.nodes.map(({ opens, state }) => `${opens} ${state}`)).toEqual([
    "a running",
    "b pending",
    "c pending",
    "weft:validate pending",
  ]);
  expect(arrows(graph)).toEqual(["a > b", "b > weft:reviewer", "c > weft:reviewer"]);
  expect(graph.nodes.at(-1)).toMatchObject({ title: "Gate and review", detail: "After the tasks" });

  const unchecked = story({ a: [] }, { review: false, validate: [] }).run();
  expect(drawn(itemGraph, unchecked).nodes.at(-1)).toMatchObject({
    title: "Final gate",
    state: "skipped",
    detail: "Ungated: no commands",
  });
});

test("many tasks, and those of the joint run, are one node that leads to the busy one", () => {
  const many = Object.fromEntries(Array.from({ length: 41 }, (_, index) => [`t${index}`, []]));
  const { at, run } = story(many, { humanReview: true });
  at(1, started("a1", "t0"), ended("a1"), ...landed("t0"), started("a2", "t7"));
  const busy = { state: "running", detail: "1 of 41 tasks done", opens: "t7" };
  expect(drawn(itemGraph, run()).nodes).toMatchObject([busy, { title: "Gate and review" }]);

  const repositories = [
    { name: "api", item: 1, moved: true, target: "gift" },
    { name: "web", item: 2, moved: false, target: "gift" },
    { name: "cli", item: 3, moved: false, target: null },
    { name: "docs", item: null, moved: false, target: null },
  ];
  const items = ["done", "waiting", "done"].map((state, index) => ({ number: index + 1, state }));
  const faces = repositoryFaces({ project: { repositories }, items });
  const joint = withRepositories(drawn(jointGraph, run()), faces);
  expect(joint.nodes[0]).toMatchObject(busy);
  const { corners } = layOut(joint);
  const row = joint.nodes.slice(-4).sort((a, b) => corners.get(a.id).x - corners.get(b.id).x);
  expect(row.map(({ title, detail }) => `${title}: ${detail}`)).toEqual([
    "api: Applied to gift",
    "web: Not applied yet",
    "cli: No branch was moved",
    "docs: Unchanged",
  ]);
  expect(arrows(joint)).toContain("weft:approval > weft:apply:docs");
});

test("a plan shows its tasks before it has a run, and a sentence has none to show", () => {
  const graph = plannedGraph(tasksOf({ a: [], b: ["a"] }));
  expect(graph.nodes.map(({ detail }) => detail)).toEqual(["Not started", "Not started"]);
  expect(graph.edges).toEqual([{ from: "a", to: "b", critical: false }]);
  const unstarted = { state: "pending", run: null, withdrawn: null, needs: [] };
  const items = ["text", "plan"].map((kind, at) => ({
    ...unstarted,
    number: at + 1,
    source: { kind },
  }));
  expect(openItems({ items, joint: null }, {})).toEqual([2]);
});

test("a large batch opens only items that work or need someone, and what the user chose", () => {
  const item = (number, state) => ({ number, state, run: "r", withdrawn: null, needs: [] });
  const stateOf = (number) => (number === 150 ? "running" : number > 170 ? "failed" : "done");
  const items = Array.from({ length: 200 }, (_, index) => item(index + 1, stateOf(index + 1)));
  const open = openItems({ items, joint: item(201, "pending") }, { 3: true, 171: false });
  expect(open).toEqual([3, 150, 172, 173, 174, 175, 176, 177, 178, 179, 180, 181, 201]);
  expect(openItems({ items: items.slice(0, 3), joint: null }, {})).toEqual([1, 2, 3]);
});

test("groups never overlap, each holds its own nodes, and no edge between them crosses one", () => {
  const shapes = [{}, { a: [] }, { a: [], b: ["a"] }, { a: [], b: [], c: ["a", "b"] }];
  const groupOf = (shape, id) => ({ id: `${id}`, graph: planGraph(tasksOf(shape)), leadsOn: true });
  const picks = fc.array(fc.constantFrom(...shapes), { minLength: 1, maxLength: 7 });
  const property = fc.property(picks, fc.integer({ min: 1, max: 4 }), (picked, columns) => {
    const groups = picked.map(groupOf);
    const last = groupOf(shapes[3], "joint");
    const layout = layOutGroups(groups, last, columns);
    const boxOf = (id) => ({
      ...layout.corners.get(id),
      ...(layout.sizes.get(id) ?? { width: NODE_WIDTH, height: NODE_HEIGHT }),
    });
    const meet = (a, b) =>
      a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    const met = (box) => [...layout.sizes.keys()].filter((id) => meet(box, boxOf(id)));
    const pointsOf = (edge) =>
      [...layout.paths.get(edgeId(edge)).matchAll(/([\d.-]+),([\d.-]+)/g)].map(([, x, y]) => ({
        x: Number(x),
        y: Number(y),
      }));

    for (const { id, graph } of [...groups, last]) {
      expect(met(boxOf(id))).toEqual([id]);
      for (const node of graph.nodes) expect(met(boxOf(idInGroup(id, node.id)))).toEqual([id]);
    }
    for (const edge of joinedGraph(groups, last).edges) {
      const [points, to] = [pointsOf(edge), boxOf(edge.to)];
      expect(points.at(-1)).toEqual({ x: to.x + to.width / 2, y: to.y });
      if (edge.to !== last.id) continue;
      for (const [index, b] of points.slice(1).entries()) {
        const a = points[index];
        const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
        expect(met({ x, y, width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) })).toEqual([]);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});
