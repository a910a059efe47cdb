import type { HookClient } from "@/lib/roles/hook-clients";
import { runHook } from "./hook";

// Only a well-formed call comes here, so it needs no parser.
void runHook(process.argv[3] as HookClient);
