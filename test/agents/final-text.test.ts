import fc from "fast-check";
import { expect, test } from "vitest";
import { CLOSING_TAG, FinalText, OPENING_TAG } from "@/lib/agents/final-text";
import { readResultBlock } from "@/lib/run/attempts/result-block";

const block = (summary: string) =>
  `${OPENING_TAG}${JSON.stringify({ status: "done", summary })}${CLOSING_TAG}`;

function keptOf(pieces: string[]) {
  const kept = new FinalText();
  for (const piece of pieces) kept.add(piece);
  return kept;
}

const inPieces = (text: string, size: number) =>
  text.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [];

test("what is kept reads as the same result as the last million characters", () => {
  const filler = fc.constantFrom(1, 63_990, 200_000, 700_000).map((size) => "x".repeat(size));
  const part = fc.oneof(
    filler.map((text) => inPieces(text, 60_000)),
    filler.map((text) => inPieces(block(text), 60_000)),
    fc
      .tuple(fc.nat(), fc.integer({ min: 1, max: 30 }))
      .map(([n, size]) => inPieces(block(`${n}`), size)),
    fc.constantFrom([OPENING_TAG], [CLOSING_TAG], ["\n"]),
  );
  const property = fc.property(fc.array(part, { maxLength: 6 }), (parts) => {
    const whole = parts.flat().join("");
    const kept = keptOf(parts.flat());
    expect(whole.endsWith(kept.text)).toBe(true);
    expect(kept.text.length).toBeGreaterThanOrEqual(Math.min(whole.length, 64_000));
    expect(readResultBlock(kept.text)).toEqual(readResultBlock(whole.slice(-1_000_000)));
    expect(kept.endsWithBlock).toBe(whole.trimEnd().endsWith(CLOSING_TAG));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("a flood is let go of once no block is within reach", () => {
  const flood = (size: number) => inPieces("x".repeat(size), 60_000);
  expect(keptOf([block("early"), ...flood(900_000)]).text).toContain("early");
  const { text } = keptOf([block("early"), ...flood(1_000_000)]);
  expect(text).toHaveLength(64_000);
  expect(readResultBlock(text).problem).toContain("in its last million characters");
});
