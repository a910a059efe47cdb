import { printable } from "@/lib/printable";
import type { Issue } from "./forge";
import { quoted } from "./markdown";

export function issueSpecPath({ number, title }: Issue): string {
  const words = title
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  const slug = [number, ...(words ?? []).slice(0, 6)].join("-").slice(0, 60).replace(/-$/, "");
  return `specs/${slug}/spec.md`;
}

/** Anyone can comment on an issue, so only these may reach an agent. */
export function writersComments({ comments }: Issue): Issue["comments"] {
  return comments.filter(({ authorCanWrite }) => authorCanWrite);
}

/** A first draft of a spec. */
export function issueSpec(issue: Issue): string {
  const discussion = writersComments(issue).map(
    ({ author, body }) => `${author} wrote:\n\n${quoted(body)}`,
  );
  const sections = [
    `# ${printable(issue.title).replace(/\s+/g, " ")}`,
    `Issue: ${issue.url}`,
    `## What ${issue.author} asked for`,
    quoted(issue.body.trim() || "The issue has no description."),
    ...(discussion.length > 0 ? ["## Discussion", ...discussion] : []),
  ];
  return `${sections.join("\n\n")}\n`;
}

export const ISSUE_LINE = /^(?:[-*] +)?\**issue\**:\** *<?(https?:\/\/[^\s>]+)>?[ \t\r]*$/im;

/** The issue that a spec's `Issue: URL` line names, if it is one of this repository's. */
export function issueClosedBy(spec: string, repositoryWebUrl: string): number | null {
  const url = ISSUE_LINE.exec(spec.replace(/^\uFEFF/, ""))?.[1] ?? "";
  const [, repository, number] = /^(.+?)(?:\/-)?\/(?:issues|work_items)\/(\d+)\/?$/.exec(url) ?? [];
  return repository?.toLowerCase() === repositoryWebUrl.toLowerCase() ? Number(number) : null;
}
