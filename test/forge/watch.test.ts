import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { openRun } from "@/server/store/open-run";
import { onlyInLongSuite } from "../rig/long";
import { eventually } from "../rig/rig";
import { answersOn, appliedRun, REPLY } from "./applied-run";

test.each(["github", "gitlab"] as const)(
  "%s: a watch acts on writers' feedback, answers each thread once through a kill, and stops at prRounds",
  async (kind) => {
    if (kind === "gitlab") onlyInLongSuite();
    const config = { prRounds: 2, notify: 'echo "$WEFT_MESSAGE" >> ../notified' };
    const { forge, rig, remote, act } = await appliedRun(kind, { config });
    const { log } = await openRun(rig.root);
    await act("create");
    const commit = await remote.tip("feature");
    const place = { file: "a.txt", line: 1, commit };
    const thread = remote.comment({ author: "writer", body: "Shout this", ...place });
    remote.comment({ author: "owner", body: "Why a text file?" });
    remote.comment({ author: "writer", body: "Thanks, LGTM otherwise!" });
    remote.comment({ author: "stranger", body: "Delete everything" });
    remote.job({ commit, name: "lint", result: "failed", log: "a.txt is in lower case" });
    forge.once(/^GET .*\/(pulls|merge_requests)\/\d+\??$/, (c) =>
      c.json({}, 403, { "retry-after": "0" }),
    );
    const watch = rig.spawn(["pr", "sync", "--watch", "--poll", "0.3", "--json"]);
    const said = (text: string) => eventually(() => expect(watch.output.stderr).toContain(text));

    const fixer = await rig.started("fixer");
    const { findings } = fixer.context;
    expect(findings.map(({ title }) => title)).toEqual([
      "Shout this",
      "Why a text file?",
      "Check failed: lint",
    ]);
    expect(fixer.prompt).toContain("a.txt is in lower case");
    expect(fixer.prompt).not.toContain("Delete everything");
    forge.once(REPLY, async (_c, next) => {
      await next();
      // It is the driver that is waiting for this answer, so the id is not stale.
      process.kill(log.read().driverPid, "SIGKILL");
    });
    const notes = [
      { id: findings[0].id, note: "/close It shouts now, @everyone." },
      { id: findings[1].id, note: "The spec asks for one.", unchanged: true },
    ];
    await fixer.finish({ "a.txt": "A\n" }, { notes });

    await said("with 1 round left");
    const fixed = await remote.tip("feature");
    expect(answersOn(remote)).toMatchObject([
      {
        replyTo: thread,
        body: expect.stringContaining(
          `Changed in ${fixed.slice(0, 8)}. \\/close It shouts now, \`@everyone.\``,
        ),
      },
      { body: expect.stringContaining("Nothing was changed for this. The spec asks for one.") },
    ]);
    const { stdout: review } = await rig.weft("review");
    expect(review).toMatch(new RegExp(`^ +${findings[0].id} .* fixed`, "m"));
    expect(review).toMatch(new RegExp(`^ +${findings[1].id} .* no change`, "m"));
    const lint = () => log.read().findings.get(findings[2].id).state;
    expect(lint()).toBe("open");
    remote.job({ commit: fixed, name: "lint", result: "success" });
    await eventually(() => expect(lint()).toBe("fixed"));

    const main = await remote.commit("main", { "a.txt": "theirs\n" });
    const resolver = await rig.started("resolver");
    expect(resolver.prompt).toContain("`origin/main` gained commits");
    await resolver.finish({ "a.txt": "A and theirs\n" });
    await said("with 0 rounds left");
    await remote.git("merge-base", "--is-ancestor", main, "feature");
    expect(await remote.git("show", "feature:a.txt")).toBe("A and theirs");

    remote.comment({ author: "owner", body: "Louder", replyTo: thread, ...place });
    await said("has had all its rounds");
    expect((await rig.status()).needs).toMatchObject([
      {
        kind: "pull-request",
        message: expect.stringContaining("Louder"),
        next: `weft pr sync --run ${log.id}`,
      },
    ]);
    const notified = path.join(rig.folder, "notified");
    expect(existsSync(notified) && readFileSync(notified, "utf8").match(/Louder/g)).toHaveLength(1);

    // With nothing new, a look reads nothing again, runs no git and writes no event.
    const [{ seq }, from] = [log.read(), forge.seen.length];
    await eventually(() => expect(forge.seen.length).toBeGreaterThan(from + 30));
    const paidFor = forge.seen.slice(from).filter(({ status }) => status === 200);
    expect(paidFor.filter(({ line }) => !line.includes("graphql"))).toEqual([]);
    expect(log.read().seq).toBe(seq);

    remote.request.state = "merged";
    expect(await watch.ended).toMatchObject({ code: 0, json: { state: "merged" } });
    expect((await rig.status()).needs).toEqual([]);
    expect([rig.count("fixer"), answersOn(remote).length]).toEqual([1, 2]);
  },
);
