import { execa } from "execa";
import type { Context, Handler } from "hono";
import type { FakeRepository, World } from "./world";

function passwordOf(header = ""): string {
  const pair = Buffer.from(header.replace(/^Basic /, ""), "base64").toString();
  return pair.slice(pair.indexOf(":") + 1);
}

/** The repository that a request from git is for, or the answer that turns it away. */
export function admit(world: World, c: Context, writes: boolean): FakeRepository | Response {
  if (!world.grants.has(passwordOf(c.req.header("authorization")))) {
    return c.text("Unauthorized", 401, { "www-authenticate": 'Basic realm="forge"' });
  }
  const { pathname } = new URL(c.req.url);
  const repository = world.find(pathname.slice(1, pathname.indexOf(".git/")));
  if (!repository) return c.text("Repository not found.", 404);
  if (!writes || !repository.readOnly) return repository;
  return c.text(`Permission to ${repository.fullName}.git denied to owner.`, 403);
}

/** Real git over HTTP, through `git http-backend`. Every repository is private. */
export function gitOverHttp(world: World): Handler {
  return async (c) => {
    const admitted = admit(world, c, c.req.url.includes("git-receive-pack"));
    if (admitted instanceof Response) return admitted;
    const { pathname, search } = new URL(c.req.url);
    const { stdout } = await execa("git", ["http-backend"], {
      input: new Uint8Array(await c.req.arrayBuffer()),
      encoding: "buffer",
      stripFinalNewline: false,
      extendEnv: false,
      reject: false,
      env: {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: world.root,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: c.req.header("git-protocol"),
        HTTP_CONTENT_ENCODING: c.req.header("content-encoding"),
        CONTENT_TYPE: c.req.header("content-type"),
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: c.req.method,
        REMOTE_USER: "owner",
      },
    });
    const output = Buffer.from(stdout);
    const headEnd = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, headEnd).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(
      lines.map((line) => line.split(": ")),
    );
    return new Response(output.subarray(headEnd + 4), { status: parseInt(Status, 10), headers });
  };
}
