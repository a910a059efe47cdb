import { earlierRelease } from "../earlier-release";
import { installingFigures } from "../installing";
import { nodePackages } from "../node-packages";
import { row } from "../row";

const NPM = {
  setup: "npm ci",
  lock: "npm install --package-lock-only",
  lockFile: "package-lock.json",
};

row("install-npm", () =>
  installingFigures(nodePackages(40, NPM), {
    name: "npm, 104 MB",
    tasks: 20,
    seconds: 20,
    target: 1.15,
    earlier: earlierRelease(),
  }),
);
