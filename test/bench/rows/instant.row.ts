import path from "node:path";
import { expect } from "vitest";
import { chain, independent } from "../graphs";
import { beside, createProject } from "../project";
import { alternate, row } from "../row";

const SHAPES = [
  { name: "A chain of 100", tasks: chain(100), atOnce: 1 },
  { name: "100 independent", tasks: independent(100), atOnce: 8 },
];

async function compare({ tasks, atOnce }, files: number) {
  const { rig, run, node } = await createProject(tasks, { files });
  const base = rig.git("rev-parse", "HEAD");
  const product = async () => {
    const { ms } = await run();
    rig.git("reset", "-q", "--hard", base);
    return ms;
  };
  const bare = async () => {
    const slots = path.join(rig.folder, "bare");
    const { ms } = await node([beside("bare-git.mjs"), slots, "100", String(atOnce)]);
    expect(rig.git("diff", "--name-only", "main", "bare").split("\n")).toHaveLength(100);
    return ms;
  };
  return alternate(3, product, bare);
}

row("instant", async () => {
  const figures = [];
  for (const files of [50, 10_000]) {
    for (const shape of SHAPES) {
      const measure = `${shape.name} instant tasks, ${files.toLocaleString("en")} files`;
      const ratio = await compare(shape, files);
      figures.push({ measure, baseline: "8 bare git calls a task", target: 5, ...ratio });
    }
  }
  return figures;
});
