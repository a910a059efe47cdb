import type { Browser } from "playwright-core";
import { openRun } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { newPage, signIn } from "../rig/browser";
import { node } from "../web/run-rig";
import { tree } from "./graphs";
import { createProject } from "./project";

/** A run of `count` tasks on screen. Its first agent waits, and one task can be made to change. */
export async function watchRun(browser: Browser, count: number) {
  const tasks = [...tree(count - 1), { id: "leaf", dependencies: ["t0"] }];
  const { rig, weft, openManager } = await createProject(tasks, { agent: "steered" });
  const { manager, workspace } = await openManager();
  await weft(["tasks", "--detach"]);
  await rig.started("t0");
  const { log } = await openRun(rig.root);
  const page = await newPage(browser, { reducedMotion: "reduce" });
  await signIn(page, manager, `/run/?workspace=${workspace}&run=${log.id}&node=leaf`);
  await node(page, "leaf").waitFor();

  /** Skips the leaf or takes it up again, and gives the milliseconds until that is painted. */
  async function changeLeaf() {
    const watch = await node(page, "leaf").evaluateHandle((card) => ({
      painted: new Promise<number>((resolve) => {
        const afterFrame = () => requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
        new MutationObserver(afterFrame).observe(card, { attributeFilter: ["data-state"] });
      }),
    }));
    const isSkipped = log.read().work.get("leaf").phase === "cancelled";
    const start = Date.now();
    ask(log, { kind: "person" }, [
      { type: isSkipped ? "retry" : "skip", work: "leaf", agent: null },
    ]);
    return (await watch.evaluate(({ painted }) => painted)) - start;
  }
  const layouts = () => page.evaluate(() => performance.getEntriesByName("graph-layout").length);
  return { page, changeLeaf, layouts };
}
