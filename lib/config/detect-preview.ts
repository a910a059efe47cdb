import { isObject, parseJson } from "@/lib/json";
import { nodePackageManager, type ProjectFiles } from "./detect";

/** Vite would move to another port in silence if its own were taken. */
const VITE = /^vite( (dev|serve|preview))?( -|$)/;
const TAKES_PORT_FLAG =
  /^(next( dev)?|nux[ti] dev|astro dev|ng serve|gatsby develop|docusaurus start|webpack serve|webpack-dev-server|vue-cli-service serve|react-router dev|remix vite:dev|wrangler dev)( -|$)/;
/** Programs that are built on these take their port from `PORT`, by custom. */
const WEB_PACKAGES = ["express", "fastify", "hono", "koa", "@nestjs/core", "react-scripts"];
const RUNS_SERVER = /^(node|tsx|nodemon|bun)\b.*\bserver(\.[cm]?[jt]s)?$/;

/** A command that is likely to serve the project on `WEFT_PORT`, if it is a web project. */
export function detectPreview(files: ProjectFiles): string | null {
  // A Django or Rails project may have a package.json for its assets alone.
  if (files.has("manage.py")) {
    const runner = files.has("uv.lock") ? "uv run " : files.has("poetry.lock") ? "poetry run " : "";
    return `${runner}python3 manage.py runserver $WEFT_PORT`;
  }
  if (files.has("config.ru") && files.has("bin")) return "bin/rails server --port $WEFT_PORT";
  return ofScripts(files);
}

function ofScripts(files: ProjectFiles): string | null {
  const json = parseJson(files.text("package.json"));
  if (!json.ok || !isObject(json.value)) return null;
  const { scripts, dependencies, devDependencies } = json.value;
  const { name: manager } = nodePackageManager(files, json.value);
  const packages = [dependencies, devDependencies].flatMap((list) => Object.keys(list ?? {}));
  for (const name of ["dev", "start", "serve"]) {
    const body = isObject(scripts) && scripts[name];
    if (typeof body !== "string") continue;
    // Flags go to the script's last command, after any variables that are set for it.
    const last = (body.split("&&").at(-1) ?? "").trim().replace(/^(cross-env |\w+=\S* )+/, "");
    const run = `${manager} run ${name}`;
    const withPort = `${run}${manager === "npm" ? " --" : ""} --port $WEFT_PORT`;
    if (VITE.test(last)) return `${withPort} --strictPort`;
    if (TAKES_PORT_FLAG.test(last)) return withPort;
    if (RUNS_SERVER.test(last) || packages.some((each) => WEB_PACKAGES.includes(each))) {
      return `PORT=$WEFT_PORT ${run}`;
    }
  }
  return null;
}
