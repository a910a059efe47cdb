import type { Files } from "../rig/steered";

/** A small project whose `add` and `half` have a test each. */
export interface Project {
  gate: string;
  files: Files;
  /** The file that holds `add`, and the one that holds its test. */
  code: string;
  tests: string;
}

export const JS: Project = {
  gate: "npm test",
  code: "src/math.js",
  tests: "test/math.test.js",
  files: {
    "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
    "src/math.js": "export const add = (a, b) => a + b;\nexport const half = (a) => a / 2;\n",
    "test/math.test.js": `import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { add, half } from "../src/math.js";

test("halves", () => {
  assert.equal(half(8), 4);
});

test("adds", () => {
  assert.equal(add(2, 3), 5);
});
`,
  },
};

export const PYTHON: Project = {
  gate: "python3 -m pytest -q",
  code: "calc.py",
  tests: "tests/test_calc.py",
  files: {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1.0"\n',
    "calc.py": "def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a / 2\n",
    "tests/test_calc.py": `import pytest
from calc import add, half


def test_halves():
    assert half(8) == 4


def test_adds():
    assert add(2, 3) == 5
`,
  },
};

export const GO: Project = {
  gate: "make test",
  code: "calc.go",
  tests: "calc_test.go",
  files: {
    "go.mod": "module calc\n\ngo 1.19\n",
    Makefile: "test:\n\tgo test ./...\n\nclean:\n\trm -f calc\n",
    "calc.go": `package calc

func Add(a, b int) int { return a + b }

func Half(a int) int { return a / 2 }
`,
    "calc_test.go": `package calc

import "testing"

func TestHalves(t *testing.T) {
	if got := Half(8); got != 4 {
		t.Errorf("got %d", got)
	}
}

func TestAdds(t *testing.T) {
	if got := Add(2, 3); got != 5 {
		t.Errorf("got %d", got)
	}
}
`,
  },
};

export const RUST: Project = {
  gate: "cargo test --offline --tests",
  code: "src/lib.rs",
  tests: "src/lib.rs",
  files: {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 { a + b }

pub fn half(a: i32) -> i32 { a / 2 }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }
}
`,
    "tests/half.rs": "#[test]\nfn halves() {\n    assert_eq!(calc::half(8), 4);\n}\n",
  },
};

/** Gives the files that an agent writes, from those that it finds. */
export type Edit = (files: Files, project: Project) => Files;

/** Replaces text in a file, or in the project's `code` or `tests`. */
export function replacing(name: string, from: string | RegExp, to: string): Edit {
  return (files, project) => {
    const path = project[name] ?? name;
    const text = files[path].replace(from, to);
    if (text === files[path]) throw new Error(`${path} does not hold ${from}.`);
    return { [path]: text };
  };
}

export const writing =
  (files: Files): Edit =>
  () =>
    files;

export function moving(to: string, from = "tests"): Edit {
  return (files, project) => ({
    [project[from] ?? from]: null,
    [to]: files[project[from] ?? from],
  });
}

export function edited(project: Project, edits: Edit[]): Files {
  const written: Files = {};
  for (const edit of edits) Object.assign(written, edit({ ...project.files, ...written }, project));
  return written;
}
