import path from "node:path";
import { expect } from "vitest";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { openRepository } from "@/server/git/repository";
import { runShell } from "@/server/process/shell";
import { JobSandbox } from "@/server/workshop/sandbox/job-sandbox";
import { NEVER, scratch } from "../../process/helpers";
import { adoptEnvironment } from "../../rig/model/real-agent";
import { createRig } from "../../rig/rig";
import { alternate, row, timed } from "../row";

const HOME_FILES = [".bashrc", ".profile", ".ssh/config", ".aws/config", ".netrc", ".npm/entry"];

row("sandbox", async () => {
  const rig = await createRig();
  rig.write(Object.fromEntries(HOME_FILES.map((name) => [`../home/${name}`, ""])));
  adoptEnvironment(rig.env);
  const repository = await openRepository(rig.root);
  const { cwd, logFolder, marker } = scratch();

  const job = (mode: string) => () =>
    timed(async () => {
      const settings = { ...DEFAULT_SETTINGS, sandbox: mode };
      const run = { id: "bench", settings, origin: { checkout: rig.root } };
      const own = new JobSandbox(repository, run, logFolder);
      const sandbox = own.forCommand({ cwd, gitDir: path.join(cwd, ".git") });
      const request = { command: "true", cwd, env: {}, logFolder, marker, timeoutSeconds: 60 };
      expect(await runShell({ ...request, sandbox }, NEVER)).toEqual({ ok: true });
      await own.close();
    });

  const figures = [];
  for (const mode of ["guard", "strict"]) {
    figures.push({
      measure: `A job that does nothing, in the \`${mode}\` sandbox`,
      baseline: "the same, unconfined",
      ...(await alternate(31, job(mode), job("off"))),
    });
  }
  return figures;
});
