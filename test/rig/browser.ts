import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { onTestFinished } from "vitest";
import which from "which";
import type { TestManager } from "./manager";

/** Lower it while writing a test, to see a failure sooner. */
const PATIENCE_MS = Number(process.env.WEFT_TEST_PATIENCE ?? 60_000);

/** Chromium's headless shell opens a page with a sixth of the work, but shows no notifications. */
export async function launchBrowser({ withNotifications = false } = {}): Promise<Browser> {
  const shell = !withNotifications && (await which("chromium-headless-shell", { nothrow: true }));
  return chromium.launch({
    executablePath: shell || process.env.WEFT_TEST_BROWSER || (await which("chromium")),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

export interface PageOptions extends BrowserContextOptions {
  /** Console errors that the test provokes on purpose, such as /status of 401/. */
  expectedErrors?: RegExp[];
}

/**
 * A page in a fresh profile, for the running test. It closes with the test, and fails it on any
 * console error, uncaught exception or CSP violation in any tab of the profile.
 */
export async function newPage(browser: Browser, options: PageOptions = {}): Promise<Page> {
  const { expectedErrors = [], ...contextOptions } = options;
  const context = await browser.newContext({
    viewport: { width: 1360, height: 850 },
    ...contextOptions,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const problems: string[] = [];
  context.on("weberror", (thrown) => problems.push(thrown.error().stack ?? thrown.error().message));
  context.on("console", (message) => {
    if (message.type() === "error") problems.push(`${message.text()} (${message.location().url})`);
  });
  // Some violations, such as a caught `eval`, raise only this event.
  await context.addInitScript(() => {
    document.addEventListener("securitypolicyviolation", (event) =>
      console.error(`CSP violation: ${event.violatedDirective} ${event.blockedURI}`),
    );
  });
  onTestFinished(async () => {
    const unexpected = problems.filter((text) => !expectedErrors.some((known) => known.test(text)));
    await context.close();
    if (unexpected.length > 0) throw new Error(`The browser reported:\n${unexpected.join("\n")}`);
  });
  return context.newPage();
}

/** Opens a page of the app and signs in through the form. */
export async function signIn(page: Page, manager: TestManager, route = "/"): Promise<void> {
  await page.goto(manager.url + route);
  await page.getByLabel("Password", { exact: true }).fill(manager.password);
  const button = page.getByRole("button", { name: "Sign in", exact: true });
  await button.click();
  await button.waitFor({ state: "detached" });
}

/** The manager serves the next call of this operation, and the page never hears of it. */
export function loseNextReply(page: Page, operation: string) {
  return page.route(
    `**/${operation}`,
    async (route) => {
      await (await route.fetch()).body();
      await route.abort();
    },
    { times: 1 },
  );
}

/** The serious and critical accessibility findings on the page as it is now. Expect `[]`. */
export async function seriousAxeFindings(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  // Colours are judged wrongly while something fades in.
  await page.waitForFunction(() =>
    document
      .getAnimations()
      .every((it) => it.playState !== "running" || it.effect?.getTiming().iterations === Infinity),
  );
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
}
