// Measures the alarms on this project's own history, and prints each one.
import { expect, test } from "vitest";
import { settingKind } from "@/lib/proof/paths";
import { changesBetween } from "@/server/git/changes";
import { git } from "@/server/git/git";
import { examineChanges } from "@/server/proof/examine";

const LAST = "49b3c69";
const GATE = [".ci/run"];

test("this project's history raises the alarms that the guide states", async () => {
  const place = { cwd: process.cwd() };
  const commits = (await git(place, ["rev-list", "--min-parents=1", LAST])).split("\n");
  const counts = { commits: commits.length, withTests: 0, ofTests: 0, ofSettings: 0 };
  const lines = [];
  for (const commit of commits) {
    const changes = await changesBetween(place, `${commit}^`, commit);
    const { weakened, swaps } = await examineChanges(place, `${commit}^`, changes, GATE);
    const isSetting = ({ file, why }) => settingKind(file) || /gate runs|^the script "/.test(why);
    counts.withTests += Number(Object.keys(swaps).length > 0);
    counts.ofTests += Number(weakened.some((each) => !isSetting(each)));
    counts.ofSettings += Number(weakened.some(isSetting));
    lines.push(...weakened.map(({ file, why }) => `${commit.slice(0, 7)} ${file}: ${why}`));
  }
  console.log(lines.join("\n"));
  expect(counts).toEqual({ commits: 224, withTests: 153, ofTests: 8, ofSettings: 12 });
}, 600_000);
