import { expect, test } from "vitest";
import { detectPreview } from "@/lib/config/detect-preview";

const manifest = (scripts: object, more = {}) => ({
  "package.json": JSON.stringify({ scripts, ...more }),
});

test.each([
  [manifest({ dev: "vite" }), "npm run dev -- --port $WEFT_PORT --strictPort"],
  [
    { ...manifest({ dev: "tsc -b && NODE_ENV=dev next dev --turbo" }), "pnpm-lock.yaml": "" },
    "pnpm run dev --port $WEFT_PORT",
  ],
  [manifest({ start: "ng serve" }), "npm run start -- --port $WEFT_PORT"],
  [manifest({ start: "node server.js" }), "PORT=$WEFT_PORT npm run start"],
  [manifest({ dev: "tsx app.ts" }, { dependencies: { hono: "4" } }), "PORT=$WEFT_PORT npm run dev"],
  [
    { "manage.py": "", "uv.lock": "", ...manifest({ dev: "vite" }) },
    "uv run python3 manage.py runserver $WEFT_PORT",
  ],
  [{ "config.ru": "", bin: "" }, "bin/rails server --port $WEFT_PORT"],
  [manifest({ dev: "vite build --watch", start: "node cli.js" }), null],
  [manifest({ dev: "vitest" }), null],
  [{ "package.json": "{" }, null],
])("%j is previewed by %s", (files, command) => {
  const project = { has: (name) => name in files, text: (name) => files[name] ?? "" };
  expect(detectPreview(project)).toBe(command);
});
