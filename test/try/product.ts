import { createRig, type Rig, type RigOptions } from "../rig/rig";

/** Reads its page once, so that only a restart shows a newer one. */
const SERVER = `
const page = require("node:fs").readFileSync("page.html");
require("node:http")
  .createServer((request, response) => {
    console.log("Asked for", request.url, JSON.stringify(request.headers));
    response.setHeader("Content-Type", "text/html").end(page);
  })
  .listen(process.env.WEFT_PORT, "127.0.0.1");
`;

export const page = (top: string, bottom = "end") => `${top}\n\n\n\n\n\n${bottom}\n`;

/** A small web product, whose one task has landed and waits for a person's review. */
export async function productInReview(config: object = {}, options: RigOptions = {}) {
  const rig = await createRig({
    tasks: { a: [] },
    files: { "server.js": SERVER, ".gitignore": "deps/\ndata.db\n", "deps.txt": "1\n" },
    config: {
      review: false,
      humanReview: true,
      setup: "echo >>~/setups && mkdir -p deps && cp deps.txt deps/",
      setupInputs: ["deps.txt"],
      preview: "node server.js",
      ...config,
    },
    on: { worker: (agent) => agent.finish({ "page.html": page("first") }) },
    ...options,
  });
  return { rig, status: (await rig.run()).json };
}

/** One fix pass, up to the next pause. Gives the new result. */
export async function fixPass(rig: Rig, files: Record<string, string>) {
  await rig.weft("review", "request-changes", "Once more.");
  await (await rig.started("fixer")).finish(files);
  return (await rig.weft("wait", "--json")).json.tip;
}
