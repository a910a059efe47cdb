import { mkdtempSync, promises, realpathSync, rmSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { confine } from "@/server/files/confine";

test("a file that appears while its path is checked is not taken for a broken link", async () => {
  const root = realpathSync(mkdtempSync(path.join(os.tmpdir(), "weft-confine-")));
  const logo = path.join(root, "logo.png");
  const { realpath } = promises;
  // The file is written at the one moment that matters: just after it was found missing.
  const spy = vi.spyOn(promises, "realpath").mockImplementation((file) =>
    realpath(file).catch((error) => {
      writeFileSync(file, "");
      throw error;
    }),
  );
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
    rmSync(root, { recursive: true });
  });

  expect(await confine(root, "logo.png")).toBe(logo);
  expect(spy).toHaveBeenCalledWith(logo);
});
