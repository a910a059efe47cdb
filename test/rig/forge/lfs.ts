import { Hono } from "hono";
import { admit } from "./git-http";
import type { World } from "./world";

/** Git LFS's batch API, as far as an upload needs it. */
export function lfsApi(world: World): Hono {
  const api = new Hono();
  api.post("/:path{.+\\.git/info/lfs/objects/batch}", async (c) => {
    const repository = admit(world, c, true);
    if (repository instanceof Response) return repository;
    const objects = (await c.req.json()).objects.map(({ oid, size }) => {
      const upload = { href: `${world.url}/large-files/${repository.id}/${oid}` };
      const actions = !repository.largeFiles.has(oid) && { actions: { upload } };
      return { oid, size, authenticated: true, ...actions };
    });
    return c.json({ transfer: "basic", objects }, 200, {
      "content-type": "application/vnd.git-lfs+json",
    });
  });
  // Like a signed link, it needs no token.
  api.put("/large-files/:repository/:oid", async (c) => {
    const content = Buffer.from(await c.req.arrayBuffer());
    world.find(c.req.param("repository"))?.largeFiles.set(c.req.param("oid"), content);
    return c.body(null);
  });
  return api;
}
