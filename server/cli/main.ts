#!/usr/bin/env node
import { createRequire } from "node:module";
import { HOOK_CLIENTS } from "@/lib/roles/hook-clients";
import { DOOR_VARIABLE, goesOutside } from "@/lib/sandbox/door";

const args = process.argv.slice(2);
const [command, ...rest] = args;
const door = process.env[DOOR_VARIABLE];

function runHere(): void {
  // A hook runs before every tool call of an agent. It is built into one CommonJS file of its own,
  // which Node loads in half the time of the whole program.
  const isPlainHook = command === "hook" && HOOK_CLIENTS.some((name) => name === rest.join(" "));
  if (isPlainHook) createRequire(import.meta.url)("./chunks/hook.cjs");
  else void import(new URL("./chunks/full.mjs", import.meta.url).href);
}

async function runOutside(socket: string): Promise<void> {
  const { throughDoor } = await import("./through-door");
  if (!(await throughDoor(socket, args))) runHere();
}

if (door && goesOutside(args)) void runOutside(door);
else runHere();
