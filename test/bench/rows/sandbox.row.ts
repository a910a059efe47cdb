import { createProject } from "../project";
import { alternate, inWords, median, row } from "../row";

const TASKS = 30;
/** Each task has an agent and a gate, and the base and the result have a gate too. */
const JOBS = 2 * TASKS + 2;

const CHAIN = Array.from({ length: TASKS }, (_, index) => ({
  id: `t${index}`,
  dependencies: index === 0 ? [] : [`t${index - 1}`],
}));

async function runIn(sandbox: string) {
  const { rig, run } = await createProject(CHAIN, { config: { validate: "true" } });
  rig.env.WEFT_SANDBOX = sandbox;
  return (await run()).ms;
}

row("sandbox", async () => {
  const figures = [];
  for (const mode of ["guard", "strict"]) {
    const [inside, outside] = [[], []];
    const noting = (times: number[], sandbox: string) => async () => {
      times.push(await runIn(sandbox));
      return times.at(-1);
    };
    const ratio = await alternate(3, noting(inside, mode), noting(outside, "off"));
    const perJob = median(inside.map((ms, pair) => (ms - outside[pair]) / JOBS));
    figures.push({
      measure: `${TASKS} instant tasks and gates in the \`${mode}\` sandbox`,
      baseline: "`--sandbox off`",
      value: ratio.value,
      detail: `${inWords(perJob)} more a job; ${ratio.detail}`,
    });
  }
  return figures;
});
