import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

/** One folder for each release, as `npm run record-release` wrote it. */
export const RELEASES_FOLDER = path.resolve("test/fixtures/releases");

export const releases = () => readdirSync(RELEASES_FOLDER);

export const recorded = (release: string, name: string) =>
  readFileSync(path.join(RELEASES_FOLDER, release, name), "utf8");
