export interface Box {
  /** Empty for an empty box. */
  mark: string;
  /** What follows the box. */
  text: string;
}

const BRACKETS = /^\\?\[([^\]\n]{0,20}?)\\?\]/;
const SIGN = /^[^\dP]\ufe0f?$/u;
const STATUS_WORD = /^(todo|wip|done|doing|in[ -]progress|blocked|deferred|skip(ped)?|n\/a)$/i;
const STARTS_WITH_ID = /^[\s*]*(T-?\d{2}|\d+\.)/;

/** The check box that a text starts with. A link, or a tag such as `[P]` or `[US1]`, is none. */
export function boxIn(text: string): Box | null {
  const [whole, inside] = BRACKETS.exec(text) ?? [];
  if (whole === undefined || inside === undefined) return null;
  const box = { mark: inside.trim(), text: text.slice(whole.length) };
  if (box.mark === "") return inside === "" && box.text.startsWith("(") ? null : box;
  if (/^\([^\s)]*[/.#][^\s)]*\)/.test(box.text)) return null;
  const isMark = SIGN.test(box.mark) || STATUS_WORD.test(box.mark);
  return isMark || (!/^T?-?\d/.test(box.mark) && STARTS_WITH_ID.test(box.text)) ? box : null;
}

const HEADING_BOX = /(?:^[-*] |^|(?<=\s))\[([ xX~/-])\](?:\s+|$)/;

/** In a heading the box stands before the number, after it, or at the end. */
export function headingBoxIn(text: string): Box | null {
  const match = HEADING_BOX.exec(text);
  if (!match) return null;
  const before = text.slice(0, match.index);
  const after = text.slice(match.index + match[0].length);
  const isPlaced = after === "" || /^((\p{L}+[ -]?)?[\d.]+[:)]?\s+)?$/u.test(before);
  return isPlaced ? { mark: match[1]?.trim() ?? "", text: (before + after).trim() } : null;
}

/** Only a tick means finished. Tools disagree about every other mark. */
export function isTicked({ mark }: { mark: string | null }): boolean {
  return /^(x|done|[✓✔✅☑]\ufe0f?)$/iu.test(mark ?? "");
}

export function isStruckOut({ text }: { text: string }): boolean {
  return /^[\s*]*~~[^~]+~~[\s*]*($|[-–—(])/.test(text);
}
