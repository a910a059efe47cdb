import { registerCommands } from "./commands";
import { runProgram } from "./program";

await runProgram(registerCommands);
