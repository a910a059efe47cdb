export const FORGE_KINDS = ["github", "gitlab"] as const;
export type ForgeKind = (typeof FORGE_KINDS)[number];

/** What each forge calls things. */
export const FORGE_WORDS = {
  github: { name: "GitHub", request: "pull request", short: "PR", sign: "#" },
  gitlab: { name: "GitLab", request: "merge request", short: "MR", sign: "!" },
} as const satisfies Record<ForgeKind, object>;

/** The lower of the two forges' limits, with room to spare in the body. */
export const TITLE_LIMIT = 255;
export const BODY_LIMIT = 60_000;

export interface ForgeAddress {
  kind: ForgeKind;
  /** Of the web and git side, with its port. It names the connection. */
  host: string;
  webUrl: string;
  apiUrl: string;
}

export interface Account {
  login: string;
  name: string | null;
  /** Null when the forge does not say, as for GitHub's fine-grained tokens. */
  scopes: string[] | null;
  expiresAt: string | null;
}

/** All that is ever shown of a connection. The token is not in it. */
export interface Connection extends ForgeAddress {
  account: Account;
}

export interface RemoteRepository {
  /** How the API is asked for it: `owner/name` on GitHub, the numeric id on GitLab. */
  id: string;
  fullName: string;
  description: string | null;
  private: boolean;
  /** Null for a repository with no commits. */
  defaultBranch: string | null;
  cloneUrl: string;
  webUrl: string;
  /** The id of the repository that it is a fork of. Lists leave it out. */
  parent: string | null;
  /** False unless the forge says that the token's account may push to it. */
  canPush: boolean;
}

export interface RemotePullRequest extends PullRequestText {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  draft: boolean;
  head: string;
  base: string;
  headCommit: string;
  /** The forge says that it conflicts with its base. False while it is still finding out. */
  conflicts: boolean;
}

export interface PullRequestText {
  title: string;
  body: string;
}

export interface Check {
  /** Names this one run of the check. */
  key: string;
  name: string;
  state: "passed" | "failed" | "running" | "cancelled" | "skipped";
  url: string | null;
  summary: string | null;
  /** The CI job whose log can be read, and the repository that it ran in. */
  job: { repository: string; id: number } | null;
  /** It stands for other checks, as a pipeline does for its jobs, and says no more than they do. */
  redundant?: boolean;
}

export interface ForgeComment {
  key: string;
  /** Comments that answer each other share it. */
  thread: string;
  author: string;
  authorCanWrite: boolean;
  body: string;
  url: string | null;
  resolved: boolean;
  /** `endLine` is the last line of a range that starts at `line`. */
  place: { file: string; line: number | null; endLine?: number; commit: string | null } | null;
}

export interface IssueSummary {
  number: number;
  title: string;
  url: string;
  author: string;
}

export interface Issue extends IssueSummary {
  body: string;
  comments: Pick<ForgeComment, "author" | "authorCanWrite" | "body">[];
}

export interface IssueState {
  /** False too for an issue that was deleted, or moved to another repository. */
  open: boolean;
  labels: string[];
}

export interface Labeller {
  login: string;
  canWrite: boolean;
}

export function isSameLabel(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function hasLabel({ labels }: Pick<IssueState, "labels">, label: string): boolean {
  return labels.some((each) => isSameLabel(each, label));
}

export interface MissingScope {
  scope: string;
  /** Without a required scope Weft cannot open a pull request at all. */
  required: boolean;
  neededFor: string;
}

const SCOPES: Record<ForgeKind, MissingScope[]> = {
  github: [
    { scope: "repo", required: true, neededFor: "private repositories and pull requests" },
    { scope: "workflow", required: false, neededFor: "pushing changes to .github/workflows" },
  ],
  gitlab: [{ scope: "api", required: true, neededFor: "pushing and opening merge requests" }],
};

export function missingScopes({ kind, account }: Connection): MissingScope[] {
  const { scopes } = account;
  return scopes ? SCOPES[kind].filter(({ scope }) => !scopes.includes(scope)) : [];
}

/** The forge's page for making a token, with the scopes ticked. */
export function newTokenUrl({ kind, webUrl }: ForgeAddress): string {
  const scopes = SCOPES[kind].map(({ scope }) => scope).join(",");
  return kind === "github"
    ? `${webUrl}/settings/tokens/new?description=Weft&scopes=${scopes}`
    : `${webUrl}/-/user_settings/personal_access_tokens?name=Weft&scopes=${scopes}`;
}

/** A link from a forge is kept only if following it opens a web page. */
export function webLink(url: string | null | undefined): string | null {
  return url && /^https?:\/\/\S+$/i.test(url) ? url : null;
}
