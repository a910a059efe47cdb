import { OPENING_TAG } from "@/lib/agents/final-text";
import { redact } from "@/lib/agents/redact";
import { printable } from "@/lib/printable";
import { shortened } from "@/lib/words";

/** Git's custom is 72 characters to a line. Only one that is far over is changed. */
export const WIDTH = 72;
const LONGEST_LINE = 100;
const MOST_BODY_CHARACTERS = 2000;
const MOST_TRAILERS = 20;
const MOST_READ = 20_000;

const TRAILER = /^[A-Za-z][\w-]*: \S/;
const OWN_TRAILER = /^\s*Weft-\w+\s*:/i;
const UP_TO_WIDTH = new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) +`, "gy");

export interface Message {
  subject: string;
  body: string;
  trailers: string[];
}

export function parsed(text: string): Message {
  const [subject = "", ...rest] = text.trim().split("\n");
  const paragraphs = rest
    .join("\n")
    .replace(/^\n+/, "")
    .split(/\n{2,}/);
  const last = paragraphs.at(-1)?.split("\n") ?? [];
  const trailers = last.every((line) => TRAILER.test(line)) ? last : [];
  const body = paragraphs.slice(0, trailers.length > 0 ? -1 : undefined).join("\n\n");
  return { subject, body, trailers };
}

export function written({ subject, body, trailers }: Message): string {
  return [subject, body, [...new Set(trailers)].join("\n")].filter(Boolean).join("\n\n");
}

function wrapped(line: string): string {
  return line.length > LONGEST_LINE ? line.replace(UP_TO_WIDTH, "$1\n") : line;
}

/** Anyone's text as a commit message of a sane size. Empty if it holds none. */
export function tidied(text: string): string {
  const [prose = ""] = printable(text.slice(0, MOST_READ)).split(OPENING_TAG);
  // Nobody's words may pass for one of our trailers.
  const lines = redact(prose, [])
    .split("\n")
    .filter((line) => !OWN_TRAILER.test(line));
  const { subject, body, trailers } = parsed(lines.map((line) => line.trimEnd()).join("\n"));
  const isCut = subject.length > LONGEST_LINE;
  const wholeBody = (isCut ? `${subject}\n\n${body}` : body).split("\n").map(wrapped).join("\n");
  return written({
    subject: isCut ? shortened(subject, WIDTH) : subject,
    body: shortened(wholeBody.trimEnd(), MOST_BODY_CHARACTERS),
    trailers: trailers.slice(0, MOST_TRAILERS).map((line) => shortened(line, 200)),
  });
}

/** Several commits land as one, which takes the first's message and lists the others. */
export function combined(messages: readonly string[]): string {
  const [first, ...others] = messages
    .filter((text) => text.trim() !== "" && !/^(fixup|squash|amend)! /.test(text))
    .map((text) => parsed(tidied(text)));
  if (!first) return "";
  const list = others.map(({ subject }) => `- ${subject}`).join("\n");
  return written({
    subject: first.subject,
    body: [first.body, list].filter(Boolean).join("\n\n"),
    trailers: [first, ...others].flatMap(({ trailers }) => trailers),
  });
}
