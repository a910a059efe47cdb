#!/usr/bin/env node
import { createRequire } from "node:module";
import { HOOK_CLIENTS } from "@/lib/roles/hook-clients";

// A hook runs before every tool call of an agent. It is built into one CommonJS file of its own,
// which Node loads in half the time of the whole program.
const [, , command, ...rest] = process.argv;
const isPlainHook = command === "hook" && HOOK_CLIENTS.some((name) => name === rest.join(" "));
if (isPlainHook) createRequire(import.meta.url)("./chunks/hook.cjs");
else void import(new URL("./chunks/full.mjs", import.meta.url).href);
