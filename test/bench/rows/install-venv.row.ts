import path from "node:path";
import { writeFiles } from "../../rig/steered";
import { type Ecosystem, filler, installingFigures } from "../installing";
import { row } from "../row";

const PACKAGES = 6;

/** It fails in an environment that was copied from another worktree and still names that one. */
const TEST = `import os, subprocess, unittest
class Environment(unittest.TestCase):
    def test_is_this_worktree_s(self):
        prefix = subprocess.check_output([".venv/bin/part_0"], text=True).strip()
        self.assertEqual(prefix, os.path.abspath(".venv"))
`;

function wheelOf(name: string) {
  const about = `${name}-1.0.dist-info`;
  return {
    [`${name}/__init__.py`]: "import sys\ndef main():\n    print(sys.prefix)\n",
    ...filler(150, 10_400, (index) => `${name}/module_${index}.py`, "#"),
    [`${about}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${about}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${about}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n`,
    [`${about}/RECORD`]: "",
  };
}

const VENV: Ecosystem = {
  setup: "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
  installer: "pip install",
  validate: ".venv/bin/python -m unittest discover -s tests",
  test: { name: "tests/test_TASK.py", text: TEST },
  async stock(shelf, shell) {
    const names = Array.from({ length: PACKAGES + 2 }, (_, index) => `part_${index}`);
    for (const name of names) {
      writeFiles(path.join(shelf, name), wheelOf(name));
      await shell(
        `python3 -m zipfile -c ../${name}-1.0-py3-none-any.whl *`,
        path.join(shelf, name),
      );
    }
    return [PACKAGES, PACKAGES + 1, PACKAGES + 2].map((wanted) => {
      const pinned = names.slice(0, wanted).map((name) => `${name}==1.0`);
      return {
        ".gitignore": ".venv/\n__pycache__/\n",
        "requirements.txt": ["--no-index", `--find-links ${shelf}`, ...pinned, ""].join("\n"),
      };
    });
  },
};

row("install-venv", () => installingFigures(VENV, { name: "Python venv", tasks: 8, seconds: 12 }));
