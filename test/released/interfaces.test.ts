import { describe, expect, test } from "vitest";
import { observeInputs } from "./inputs";
import { observe, TOURS } from "./outputs";
import { recorded, releases } from "./releases";
import {
  brokenInputs,
  brokenOutputs,
  fieldsOfSchema,
  fieldsOfValue,
  format,
  parse,
} from "./surface";

const ofEveryRelease = (name: string) => releases().map((each) => parse(recorded(each, name)));

describe("a program written against a release keeps working", { timeout: 300_000 }, () => {
  test("every command, flag, route, tool and setting is still taken", async () => {
    const today = await observeInputs();
    expect(ofEveryRelease("inputs.txt").flatMap((then) => brokenInputs(then, today))).toEqual([]);
  });

  test.each(Object.keys(TOURS))("every JSON field is still given: %s", async (tour) => {
    const today = await observe(tour);
    const released = ofEveryRelease(`outputs/${tour}.txt`);
    expect(released.flatMap((then) => brokenOutputs(then, today))).toEqual([]);
  });
});

describe("the comparison", () => {
  const stored = (fields) => parse(format(new Map([["x", fields]])));

  test("lets an input widen, and finds one that is gone, narrower or newly required", () => {
    const input = (properties, ...required) =>
      stored(fieldsOfSchema({ type: "object", properties, required }));
    const text = { type: "string" };
    const then = input({ a: text, b: { enum: ["on", "off"] } }, "a");
    const group = { type: "object", properties: { d: text }, required: ["d"] };

    expect(brokenInputs(then, input({ a: {}, b: text, c: group }))).toEqual([]);
    expect(brokenInputs(then, input({ b: { enum: ["on"] }, c: text }, "c"))).toEqual([
      "x: $.a is gone",
      'x: $.b was "off"|"on", and is "on"',
      "x: $.c is newly required",
    ]);
    expect(brokenInputs(then, new Map())).toEqual(["x is gone"]);
  });

  test("lets an output grow, and finds a field that is gone or has another type", () => {
    const output = (value) => stored(fieldsOfValue(value));
    const then = output({ list: [{ id: "1", n: 1 }], unseen: null });

    expect(brokenOutputs(then, output({ list: [{ id: "2", n: 2, m: 3 }], unseen: 1 }))).toEqual([]);
    expect(brokenOutputs(then, output({ list: [{ id: 1 }], unseen: null }))).toEqual([
      "x: $.list[].id was string, and is number",
      "x: $.list[].n is gone",
    ]);
  });
});
