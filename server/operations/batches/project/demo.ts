import { cp } from "node:fs/promises";
import path from "node:path";
import { commitAsDemo, newDemoFolder } from "@/server/operations/runs/demo";
import { shipped } from "@/server/paths";

/** Copies the example of an API and its client, each into a new repository, and gives the project's folder. */
export async function createDemoProject(): Promise<string> {
  const folder = await newDemoFolder("teashop");
  await cp(shipped("examples", "teashop"), folder, { recursive: true });
  for (const name of ["api", "client"])
    await commitAsDemo(path.join(folder, name), `Add the teashop's ${name}`);
  return path.join(folder, "project");
}
