import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { fakeForge, freshHome } from "../forge/setup";
import { CLI } from "../rig/manager";

const TUTORIAL = readFileSync("docs/tutorial.md", "utf8");

/** Each `sh` block of the page, with the `text` block that shows its output, if one follows. */
export const STEPS = TUTORIAL.split("```sh\n")
  .slice(1)
  .map((part) => ({
    commands: part.slice(0, part.indexOf("```")),
    shown: /```text\n(.*?)```/s.exec(part)?.[1] ?? "",
  }));

/** The reader pastes a token when asked, and takes "waiting for you" as no failure. */
function weftCommand(forge) {
  return `#!/bin/sh
if [ "$1 $2" = "forge connect" ]; then
  echo '${forge.token}' | node '${CLI}' "$@" --url ${forge.apiUrl}
else
  node '${CLI}' "$@" || [ $? = 3 ]
fi
`;
}

function gitConfig(forge) {
  return `[user]
name = Reader
email = reader@example.com
[credential]
helper = "!printf 'username=reader\\\\npassword=${forge.token}\\\\n' #"
`;
}

/** A machine with git and `weft`, and an empty repository on a fake GitHub. */
export async function newReader() {
  const home = freshHome();
  const forge = await fakeForge("github");
  const remote = forge.list("you/shortlink");
  await execa("git", ["init", "--bare", "--initial-branch=main", remote.folder]);

  const bin = path.join(home, "bin");
  mkdirSync(bin);
  writeFileSync(path.join(bin, "weft"), weftCommand(forge), { mode: 0o755 });
  writeFileSync(path.join(home, ".gitconfig"), gitConfig(forge));
  const env = {
    HOME: home,
    WEFT_HOME: path.join(home, "data"),
    PATH: `${bin}:${process.env.PATH}`,
    WEFT_DEMO_FAST: "1",
  };

  /** Types the steps into one shell, which starts in Weft's clone, and gives what each printed. */
  async function follow(steps: typeof STEPS): Promise<string[]> {
    const script = steps
      .map(({ commands }) => commands)
      .join("printf '\\0'\n")
      .replace("https://github.com/YOU/shortlink.git", remote.cloneUrl);
    const { stdout } = await execa("sh", ["-ec", script], { env, extendEnv: false });
    return stdout.split("\0");
  }

  return { env, forge, remote, follow, project: path.join(home, "shortlink") };
}
