import { BODY_LIMIT } from "./forge";

/** Each run after the first begins its part of a body with this. */
const DIVIDER = /\n\n(?=<!-- weft-run \S+ -->\n)/;
const LEFT_OUT = "The description of earlier work no longer fits here.";

/**
 * A body that Weft wrote, with one run's part brought up to date and the other runs' parts kept.
 * `isFirst` says that the run opened the pull request, unless the body has a later part of its own.
 */
export function withSection(
  body: string,
  { run, text, isFirst }: { run: string; text: string; isFirst: boolean },
): string {
  const heading = `<!-- weft-run ${run} -->\n`;
  const parts = body.split(DIVIDER);
  const known = parts.findIndex((part) => part.startsWith(heading));
  const place = known === -1 ? (isFirst ? 0 : parts.length) : known;
  parts[place] = place === 0 ? text : `${heading}\n---\n\n${text}`;
  // Parts are dropped whole and oldest first, since a cut could leave a code block open.
  for (const index of parts.keys()) {
    const isTooLong = parts.join("\n\n").length > BODY_LIMIT;
    if (isTooLong && index !== place) parts[index] = index === 0 ? LEFT_OUT : "";
  }
  return parts.filter(Boolean).join("\n\n");
}
