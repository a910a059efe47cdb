// A person takes a task over in the browser's terminal, and goes on in the real agent's session.
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { builtInAgent } from "@/lib/agents/catalog";
import { markerVariable } from "@/server/process/tree";
import { scratch } from "../process/helpers";
import { launchBrowser, newPage, signIn } from "../rig/browser";
import { startManager } from "../rig/manager";
import { realAgent } from "../rig/model/real-agent";
import { createRig } from "../rig/rig";
import { resultBlock, writeFiles } from "../rig/steered";
import { attach } from "../rig/terminal";
import { button } from "../web/run-rig";

function script({ prompt, results }) {
  if (results.length === 0) return { shell: "echo half > made.txt" };
  if (prompt.includes("Port 8080 it is")) return { text: "Noted the port." };
  return {
    text: `Halfway there.\n${resultBlock({ status: "needs_help", message: "Which port?" })}`,
  };
}

test.each(["claude", "codex", "gemini", "copilot"])(
  "%s",
  { timeout: 400_000 },
  async (provider) => {
    const agent = await realAgent(provider, script);
    // As on a machine where it has been used before.
    const approved = [agent.env.ANTHROPIC_API_KEY];
    const seenBefore = { hasCompletedOnboarding: true, customApiKeyResponses: { approved } };
    writeFiles(agent.home, {
      ".claude.json": JSON.stringify(seenBefore),
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
    });
    const rig = await createRig({
      tasks: { a: [] },
      config: { provider, review: false, validate: "true" },
    });
    Object.assign(rig.env, agent.env);
    // In a terminal, Codex starts a daemon and its updater, and its own `stop` ends only the first.
    rig.env[markerVariable(scratch().marker)] = "1";
    const { checks } = (await rig.weft("doctor", "tasks", "--json")).json;
    expect(checks.find(({ id }) => id === "agent").detail).toMatch(`${provider}: `);
    expect(checks.filter(({ state }) => state === "failed")).toEqual([]);
    const asked = (await rig.run()).json;
    expect(asked.waitingFor).toBe("answer");

    // The manager would otherwise inherit the developer's own variables, and with them a login.
    const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    const env = { ...unset, ...rig.env };
    const manager = await startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env });
    onTestFinished(manager.stop);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await newPage(browser);
    const [{ id }] = await manager.api("/api/workspaces");
    const taskPage = `/run/?workspace=${id}&run=${asked.id}&node=a`;
    let screen = "";
    onTestFailed(() => console.error(screen));
    const read = async () => {
      screen = await page.locator(".xterm-rows").innerText();
      return screen;
    };
    const patiently = { timeout: 60_000, interval: 1000 };
    const shows = (text: RegExp) => expect.poll(read, patiently).toMatch(text);
    /** They ignore a key that comes just after a screen has opened, or just after pasted text. */
    const pressUntil = (key: string, text: RegExp) =>
      expect
        .poll(async () => {
          if (!text.test(await read())) await page.keyboard.press(key);
          return screen;
        }, patiently)
        .toMatch(text);

    await signIn(page, manager, taskPage);
    await button(page, "Take over").click();
    await button(page, "Open in a terminal").click();
    // Each first asks whether to trust the folder. Claude Code preselects No.
    await shows(/trust/i);
    await page.locator(".xterm").click();
    if (provider === "claude") await pressUntil("ArrowDown", /❯\sYes/);
    // Gemini CLI and Copilot CLI show the session behind their question.
    const session = /^(?!.*Confirm\sfolder\strust).*Halfway\sthere/s;
    await pressUntil("Enter", provider === "gemini" ? /Type\syour\smessage/ : session);
    // It then starts itself again, and forgets what was typed meanwhile.
    const sayPort = async () => {
      if (/Port\s8080\sit\sis/.test(await read())) await page.keyboard.press("Enter");
      else await page.keyboard.insertText("Port 8080 it is");
      return screen;
    };
    await expect.poll(sayPort, patiently).toMatch(/Noted\sthe\sport/);
    expect(JSON.stringify(agent.model.conversations.at(-1).body)).toContain("echo half > made.txt");

    await page.goto(manager.url + taskPage);
    await button(page, "Hand in").click();
    expect((await rig.statusWhen(({ state }) => state === "done")).applied).toBe(true);
    expect(rig.read("made.txt")).toBe("half\n");

    // The launcher opens it in the checkout, with no session.
    const opened = await manager.api(`/api/workspaces/${id}/open-terminal`, { program: provider });
    const terminal = await attach(manager, `/api/workspaces/${id}/terminals/${opened.id}`);
    onTestFailed(() => console.error(terminal.text()));
    await terminal.shows(new RegExp(`trust|${builtInAgent(provider).label}`, "i"));
  },
);
