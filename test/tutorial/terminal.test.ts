import { expect, test } from "vitest";
import { newReader, STEPS } from "./reader";

/** Without what differs between runs. Whichever of tasks 2 and 3 lands second has the conflict. */
function steady(text: string): string {
  return text
    .replace(/\d{8}-[0-9a-f]{6}|\b[0-9a-f]{8}\b|\d\d:\d\d:\d\d|#\d+/g, "_")
    .replace(/Task [23]:/g, "Task _:");
}

test("the tutorial's commands print what it shows, and end in a pull request", async () => {
  const { follow, remote } = await newReader();
  const printed = await follow(STEPS);

  expect(STEPS.filter(({ shown }) => shown).length).toBeGreaterThan(8);
  for (const [index, { commands, shown }] of STEPS.entries()) {
    const lines = shown.split("\n").filter((line) => line && line !== "…");
    expect(steady(printed[index]).split("\n"), commands).toEqual(
      expect.arrayContaining(lines.map(steady)),
    );
  }
  expect(remote.request).toMatchObject({ head: "link-insights", base: "main" });
  expect(await remote.git("show", "link-insights:src/home.js")).toContain("Make the first one.");
}, 300_000);
