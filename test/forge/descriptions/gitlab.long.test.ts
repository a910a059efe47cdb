import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { type Exchange, patternOf, tour } from "./tour";

const P = "/v4/projects/:id";
const MR = `${P}/merge_requests/:iid`;

/** Gitbeaker's type for each reply, or for each item of a list. */
const TYPES = {
  "/v4/user": "G.ExpandedUserSchema",
  "/v4/personal_access_tokens/self": "G.PersonalAccessTokenSchema",
  "/v4/projects": "G.ProjectSchema",
  [P]: "Project",
  [`${P}/members/all/:user`]: "G.MemberSchema",
  [`${P}/merge_requests`]: "G.MergeRequestSchema",
  [MR]: "G.ExpandedMergeRequestSchema",
  [`${MR}/discussions`]: "Discussion",
  [`${MR}/discussions/:thread/notes`]: "Note",
  [`${MR}/pipelines`]: "G.PipelineSchema",
  [`${P}/pipelines/:pipeline`]: "G.ExpandedPipelineSchema",
  [`${P}/pipelines/:pipeline/jobs`]: "G.JobSchema",
  [`${P}/pipelines/:pipeline/bridges`]: "G.BridgeSchema",
  [`${P}/repository/commits/:sha`]: "G.ExpandedCommitSchema",
  [`${P}/issues`]: "G.IssueSchema",
  [`${P}/issues/:iid`]: "G.IssueSchema",
  [`${P}/issues/:iid/notes`]: "G.IssueNoteSchema",
  [`${P}/issues/:iid/resource_label_events`]: "G.LabelEventSchema",
};

/**
 * `Known` drops the index signatures that would let any field through, and makes each optional.
 * Gitbeaker lacks two fields that GitLab has, and takes a line's number for a string.
 */
const PREAMBLE = `import type * as G from "@gitbeaker/core";
type Known<T> = T extends (infer Item)[] ? Known<Item>[] : T extends object
  ? { [K in keyof T as string extends K ? never : K]?: Known<T[K]> | null } : T;
interface Project extends G.ProjectSchema { forked_from_project: G.ProjectSchema }
type Position = Omit<Known<G.DiscussionNotePositionTextSchema>, "new_line"> & { new_line: number };
interface Note extends G.DiscussionNoteSchema { resolved: boolean; position: Position }
interface Discussion extends G.DiscussionSchema { notes: Note[] }
`;

function statementOf({ path: called, reply }: Exchange): string {
  const [, type = "never"] =
    Object.entries(TYPES).find(([route]) => patternOf(route, /:\w+/g).test(called)) ?? [];
  return `(${JSON.stringify([reply].flat())}) satisfies Known<${type}>[];`;
}

/** The compiler's complaint about each reply, or null. */
async function complaintsAbout(exchanges: Exchange[]): Promise<(string | null)[]> {
  mkdirSync(".cache", { recursive: true });
  const folder = mkdtempSync(path.join(".cache", "gitlab-replies-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "preserve" };
  writeFileSync(path.join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  writeFileSync(path.join(folder, "replies.ts"), PREAMBLE + exchanges.map(statementOf).join("\n"));
  const { stdout } = await execa("tsc", ["-p", folder], { preferLocal: true, reject: false });
  const errors = [...stdout.matchAll(/^(?:\S+\((\d+),\d+\): )?error (.*)$/gm)];
  const first = PREAMBLE.split("\n").length;
  expect(errors.filter(([, line]) => !(Number(line) >= first)).map(([all]) => all)).toEqual([]);
  return exchanges.map(({ path: called }, index) => {
    const error = errors.find(([, line]) => Number(line) === first + index);
    return error ? `${called}: ${error[2]}` : null;
  });
}

test("the fake's replies agree with the types of GitLab's client library", async () => {
  const answered = (await tour("gitlab")).filter(({ status, reply }) => status < 300 && reply);
  const path = "/v4/projects/1/merge_requests/1";
  const mistakes = [
    { path, reply: { mergeable: true } },
    { path, reply: { iid: "1" } },
    { path, reply: { author: { login: "owner" } } },
    { path: `${path}/reviews`, reply: { id: 1 } },
  ];
  const complaints = await complaintsAbout([...mistakes, ...answered]);
  expect(complaints.slice(0, mistakes.length)).not.toContain(null);
  expect([...new Set(complaints.slice(mistakes.length))]).toEqual([null]);
});
