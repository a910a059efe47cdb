import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesOf, namesFrom } from "@/server/git/file-names";
import { taskIn } from "../rig/rig";
import { oneTask } from "./helpers";

test("any bytes come back from a name, and UTF-8 is read as it is", () => {
  const bytes = fc.uint8Array().map((each) => Buffer.from(each));
  const text = fc.string({ unit: "binary" }).map((each) => Buffer.from(`${each}\u{10fee9}`));
  const mixed = fc.array(fc.oneof(bytes, text)).map((parts) => Buffer.concat(parts));
  fc.assert(
    fc.property(mixed, (name) => bytesOf(JSON.parse(JSON.stringify(namesFrom(name)))).equals(name)),
    { seed: 1 },
  );
  const name = Buffer.concat([Buffer.from("été/caf"), Buffer.of(0xe9)]);
  expect(namesFrom(name).startsWith("été/caf")).toBe(true);
});

// A Mac's disk takes no such name.
test.runIf(process.platform === "linux")(
  "a file whose name is not UTF-8 is copied, checked for markers, guarded and applied like any other",
  async () => {
    const validate = String.raw`test -f "$(printf '\351').env"`;
    const rig = await oneTask({
      files: { ".gitignore": "*.env" },
      config: { validate, copy: ["*.env"] },
    });
    const sh = (script, cwd = rig.root) =>
      execFileSync("sh", ["-ec", String.raw`e=$(printf '\351'); ${script}`], {
        cwd,
        env: rig.env,
        encoding: "latin1",
      });
    sh(
      `mkdir d$e; echo old | tee "it's caf$e" d$e/gone $e.env; git add it* d$e; git commit -qm Latin`,
    );
    rig.on.worker = (agent) => {
      const text = rig.count("worker") === 1 ? "<<<<<<< ours" : "new";
      sh(`echo '${text}' > "it's caf$e"; rm -rf d$e; echo file > d$e`, agent.cwd);
      return agent.finish();
    };
    sh(`echo mine > "it's caf$e"`);

    const { json } = await rig.run("--apply", "uncommitted");
    expect(JSON.stringify(taskIn(json, "a").attempts[0])).toContain("marker");
    expect(json.message).toContain("your uncommitted changes to it's caf");
    sh("git checkout -q . ; echo mine > d$e/mine");
    expect((await rig.weft("resume", "--json")).json.message).toMatch(/changes to d.\/mine/u);

    sh("rm d$e/mine");
    expect((await rig.weft("resume")).code).toBe(0);
    expect(sh(`cat "it's caf$e" d$e`)).toBe("new\nfile\n");
  },
);
