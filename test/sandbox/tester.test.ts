import { expect, test } from "vitest";
import which from "which";
import { onlyInLongSuite } from "../rig/long";
import { resultBlock } from "../rig/steered";
import { scriptedRig, USERS } from "./helpers";

const BROWSER = process.env.WEFT_TEST_BROWSER || which.sync("chromium");
const FLAGS =
  "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
/** Chromium may look up no name, so it stays on loopback. */
const OFFLINE = "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'";

const SERVER = `require("http")
  .createServer((_, response) => response.end("<body><script>document.write(6 * 7)</script>"))
  .listen(process.env.WEFT_PORT, "127.0.0.1", () => require("fs").writeFileSync("up", ""));`;

const AGENT = `case $WEFT_ROLE in
  worker) cp "$RIG/server.js" . ;;
  tester)
    node server.js &
    until [ -e up ]; do sleep 0.05; done
    "${BROWSER}" ${FLAGS} ${OFFLINE} --dump-dom "http://127.0.0.1:$WEFT_PORT" >"$WEFT_EVIDENCE/page.html" || exit 1 ;;
esac
cat "$RIG/result.txt"`;

test.each(["guard", "strict"])("a tester starts a server and Chromium under %s", async (mode) => {
  if (mode === "guard") onlyInLongSuite();
  const { rig, run } = await scriptedRig(AGENT, { user: USERS.at(-1), config: { review: true } });
  const cases = [{ id: "page", result: "pass", evidence: "page.html" }];
  rig.write({ "../server.js": SERVER, "../result.txt": resultBlock({ findings: [], cases }) });

  const { json } = await run("--sandbox", mode);

  const [tester] = json.steps.find(({ kind }) => kind === "test").attempts;
  expect(tester.error).toBeNull();
  expect(rig.read(`.git/weft/runs/${json.id}/${tester.id}/evidence/page.html`)).toContain(
    "</script>42",
  );
  expect(json.state).toBe("done");
});
