// The agent of the project demo. It is a script, not a model: its edits are the files beside it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";

const { WEFT_CONTEXT, WEFT_EVIDENCE, WEFT_PORT, WEFT_ROLE } = process.env;
const context = JSON.parse(readFileSync(WEFT_CONTEXT, "utf8"));

function work() {
  const repository = JSON.parse(readFileSync("package.json", "utf8")).name.replace("teashop-", "");
  cpSync(new URL(`edits/${repository}`, import.meta.url), ".", { recursive: true });
  return { summary: `${context.task.title}, with a test.` };
}

function review() {
  const diff = readFileSync(context.diff, "utf8");
  const isTested = /^\+test\(/m.test(diff);
  return {
    summary: isTested ? "The change comes with a test." : "The change has no test.",
    findings: isTested ? [] : [{ severity: "major", title: "No test was added" }],
    verdicts: context.findings.map(({ id }) => ({
      id,
      fixed: isTested,
      evidence: "See the diff.",
    })),
  };
}

async function askRealApi() {
  const api = spawn(process.execPath, ["server.js"], {
    cwd: "repos/api",
    env: { ...process.env, PORT: WEFT_PORT },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    await Promise.race([once(api.stdout, "data"), once(api, "exit")]);
    const env = { ...process.env, TEASHOP_URL: `http://127.0.0.1:${WEFT_PORT}` };
    const teas = await (await fetch(`${env.TEASHOP_URL}/teas`)).json();
    const menu = execFileSync(process.execPath, ["cli.js"], { cwd: "repos/client", env });
    return { teas, menu: String(menu) };
  } finally {
    api.kill();
  }
}

async function tryTogether() {
  if (!existsSync("repos")) {
    return { summary: "The script tries the two only together.", findings: [], nothingToRun: true };
  }
  const { teas, menu } = await askRealApi();
  writeFileSync(path.join(WEFT_EVIDENCE, "menu.txt"), menu);
  const evidence = `Against the running API, the client printed: ${menu.trim().replaceAll("\n", "; ")}`;
  const repository = teas.every((tea) => "priceCents" in tea) ? "client" : "api";
  const cases = context.cases.map(({ id, expected }) =>
    menu.includes(expected)
      ? { id, result: "pass", evidence }
      : { id, result: "fail", evidence, repository },
  );
  return { summary: "Ran the client against the API.", findings: [], cases };
}

function fix() {
  for (const file of ["repos/client/src/menu.js", "repos/client/test/teas.test.js"]) {
    writeFileSync(file, readFileSync(file, "utf8").replaceAll("price_cents", "priceCents"));
  }
  const note = "The client read `price_cents`, and the contract says `priceCents`.";
  return {
    summary: note,
    commitMessage: "Read the price from priceCents",
    notes: context.findings.map(({ id }) => ({ id, note })),
  };
}

const ROLES = { worker: work, reviewer: review, tester: tryTogether, fixer: fix };

console.log(`This ${WEFT_ROLE} is the demo's script, not a model.`);
const result = { status: "done", ...(await ROLES[WEFT_ROLE]()) };
console.log(`<orchestrator_result>\n${JSON.stringify(result)}\n</orchestrator_result>`);
