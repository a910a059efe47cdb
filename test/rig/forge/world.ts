import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import type { ForgeKind } from "@/lib/forge/forge";

export const AUTHOR = {
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

export async function runGit(cwd: string, ...args: string[]): Promise<string> {
  const env = { ...AUTHOR, GIT_CONFIG_GLOBAL: "/dev/null" };
  return (await execa("git", args, { cwd, env })).stdout;
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text);
  }
}

/** Logins by what they may do, in every repository. Their ids are their places here. */
export const PEOPLE = ["owner", "writer", "reader", "stranger"] as const;
export type Person = (typeof PEOPLE)[number];

export interface Grant {
  /** Null is a fine-grained GitHub token: it lists no scopes and cannot read check runs. */
  scopes: string[] | null;
  needsSso?: boolean;
}

export interface FakeComment {
  id: number;
  author: Person;
  body: string;
  /** Makes it an inline comment. */
  file?: string;
  line?: number;
  /** Makes it a GitHub comment on the range from here to `line`. */
  startLine?: number;
  commit?: string;
  replyTo?: number;
  resolved?: boolean;
  /** Makes it a GitHub review's summary. */
  review?: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED";
  /** Makes it one of GitLab's own notes. */
  system?: boolean;
}

export interface FakeRequest {
  number: number;
  title: string;
  body: string;
  head: string;
  base: string;
  draft: boolean;
  state: "open" | "closed" | "merged";
  /** Where its branch was when it ended. */
  headCommit?: string;
  /** From a stranger's fork, which has a branch of the same name. */
  fromFork?: boolean;
  /** From this fork. */
  fork?: FakeRepository;
  comments: FakeComment[];
}

/** One run of CI on a commit: a workflow run on GitHub, a pipeline on GitLab. */
export interface FakePipeline {
  id: number;
  commit: string;
  /** On GitHub, which workflow it is a run of. */
  workflow?: number;
  /** On GitLab, `commit` is a merge of the request and its base. */
  isOfMerge?: boolean;
  /** On GitLab, it failed before it had a job. */
  error?: string;
  /** On GitLab, it is a child pipeline, started by a trigger job of this name. */
  trigger?: { name: string; parent: FakePipeline };
}

export interface FakeJob {
  id: number;
  commit: string;
  pipeline: FakePipeline;
  name: string;
  result: "success" | "failed" | "running" | "cancelled" | "timed-out";
  log?: string;
  /** On GitHub, a commit status rather than a check run. */
  isStatus?: boolean;
}

export interface FakeIssue {
  number: number;
  title: string;
  body: string | null;
  closed: boolean;
  labels: string[];
  labelEvents: { id: number; label: string; by: Person; added: boolean }[];
  comments: FakeComment[];
}

export class FakeRepository {
  readonly requests: FakeRequest[] = [];
  readonly jobs: FakeJob[] = [];
  readonly pipelines: FakePipeline[] = [];
  readonly issues: FakeIssue[] = [];
  /** Git LFS objects, by their ids. */
  readonly largeFiles = new Map<string, Buffer>();
  readonly folder: string;
  readonly webUrl: string;
  readonly cloneUrl: string;
  description: string | null = null;
  allowsDrafts = true;
  /** The token's account cannot see it. */
  hidden = false;
  /** The token's account can only read it. */
  readOnly = false;
  parent: FakeRepository | null = null;

  constructor(
    private readonly world: World,
    readonly id: number,
    readonly fullName: string,
  ) {
    this.folder = path.join(world.root, `${fullName}.git`);
    this.webUrl = `${world.url}/${fullName}`;
    this.cloneUrl = `${this.webUrl}.git`;
  }

  git(...args: string[]): Promise<string> {
    return runGit(this.folder, ...args);
  }

  tip(branch: string): Promise<string | null> {
    return this.git("rev-parse", "--verify", "-q", `refs/heads/${branch}`).catch(() => null);
  }

  async headOf({
    fork,
    head,
    headCommit,
  }: Pick<FakeRequest, "fork" | "head" | "headCommit">): Promise<string | null> {
    return headCommit ?? (fork ?? this).tip(head);
  }

  async conflicts(request: FakeRequest): Promise<boolean> {
    const head = await this.headOf(request);
    if (!head) return false;
    return this.git("merge-tree", "--write-tree", request.base, head).then(
      () => false,
      ({ exitCode }) => exitCode === 1,
    );
  }

  /** As on a forge, the fork's commits can be read here too. */
  async fork(fullName: string): Promise<FakeRepository> {
    const fork = this.world.list(fullName);
    fork.parent = this;
    await runGit(this.world.root, "clone", "-q", "--bare", this.folder, fork.folder);
    writeFiles(this.folder, { "objects/info/alternates": path.join(fork.folder, "objects") });
    return fork;
  }

  /** Someone else commits to a branch, which starts from main if it is new. */
  async commit(branch: string, files: Record<string, string>): Promise<string> {
    const copy = mkdtempSync(path.join(this.world.root, "copy-"));
    await runGit(copy, "clone", "-q", this.folder, ".");
    if (await this.tip(branch)) await runGit(copy, "checkout", "-q", branch);
    writeFiles(copy, files);
    await runGit(copy, "add", "-A");
    await runGit(copy, "commit", "-qm", `Change ${Object.keys(files).join(", ")}`);
    await runGit(copy, "push", "-q", "origin", `HEAD:refs/heads/${branch}`);
    return runGit(copy, "rev-parse", "HEAD");
  }

  /** The only pull request. Having two fails the test. */
  get request(): FakeRequest {
    const own = this.requests.filter(({ fromFork }) => !fromFork);
    if (own.length !== 1 || !own[0]) throw new Error(`${own.length} pull requests were opened.`);
    return own[0];
  }

  requestsFrom(head: string | undefined, withEnded = false): FakeRequest[] {
    return this.requests.filter(
      (each) => each.head === head && (withEnded || each.state === "open"),
    );
  }

  open(request: Pick<FakeRequest, "head"> & Partial<FakeRequest>): FakeRequest {
    const blank = { title: "Opened by hand", body: "", base: "main", draft: false };
    const number = this.requests.length + 101;
    const opened: FakeRequest = { ...blank, number, state: "open", comments: [], ...request };
    this.requests.push(opened);
    return opened;
  }

  comment(comment: Omit<FakeComment, "id">, on: FakeRequest | FakeIssue = this.request): number {
    const id = this.world.nextId();
    on.comments.push({ id, ...comment });
    return id;
  }

  pipeline(fields: Omit<FakePipeline, "id">): FakePipeline {
    const pipeline = { id: this.world.nextId(), ...fields };
    this.pipelines.push(pipeline);
    return pipeline;
  }

  /** By default it is part of the commit's latest pipeline. */
  job(fields: Omit<FakeJob, "id" | "pipeline"> & Partial<FakeJob>): FakeJob {
    const { commit } = fields;
    const pipeline =
      fields.pipeline ??
      this.pipelines.findLast((each) => each.commit === commit && !each.trigger) ??
      this.pipeline({ commit });
    const job = { id: this.world.nextId(), ...fields, pipeline };
    this.jobs.push(job);
    return job;
  }

  issue(title: string, body: string | null): FakeIssue {
    const blank = { closed: false, labels: [], labelEvents: [], comments: [] };
    const issue = { number: (this.issues.at(-1)?.number ?? 0) + 1, title, body, ...blank };
    this.issues.push(issue);
    return issue;
  }

  label(issue: FakeIssue, label: string, by: Person = "writer"): void {
    issue.labels.push(label);
    issue.labelEvents.push({ id: this.world.nextId(), label, by, added: true });
  }

  unlabel(issue: FakeIssue, label: string, by: Person = "writer"): void {
    issue.labels = issue.labels.filter((each) => each !== label);
    issue.labelEvents.push({ id: this.world.nextId(), label, by, added: false });
  }

  /** The open issues that have all of a comma-separated list of labels, oldest first. */
  openIssues(labels = ""): FakeIssue[] {
    const wanted = labels.split(",").filter(Boolean);
    return this.issues.filter(
      (issue) => !issue.closed && wanted.every((label) => issue.labels.includes(label)),
    );
  }
}

/** What a fake forge knows. Its API and its git server both answer from here. */
export class World {
  readonly repositories: FakeRepository[] = [];
  readonly grants = new Map<string, Grant>();
  url = "";
  private lastId = 1000;

  constructor(
    readonly kind: ForgeKind,
    readonly root: string,
  ) {}

  nextId(): number {
    return ++this.lastId;
  }

  /** The token has no well-known prefix, so only knowing it can redact it. */
  grant(grant: Grant): string {
    const token = `dummy+${this.kind}+secret+${this.nextId()}`;
    this.grants.set(token, grant);
    return token;
  }

  /** Listed by the API, with no git repository behind it. */
  list(fullName: string): FakeRepository {
    const repository = new FakeRepository(this, this.nextId(), fullName);
    this.repositories.push(repository);
    return repository;
  }

  async create(fullName: string, files: Record<string, string>): Promise<FakeRepository> {
    const repository = this.list(fullName);
    await runGit(this.root, "init", "-q", "--bare", "-b", "main", repository.folder);
    await repository.commit("main", files);
    return repository;
  }

  find(name: string): FakeRepository | undefined {
    return this.repositories.find(
      ({ id, fullName, hidden }) => !hidden && [String(id), fullName].includes(name),
    );
  }
}
