/** JSON.stringify escapes half of a surrogate pair like this, and never a whole pair. */
const BACKSLASH_OR_HALF_PAIR = /\\(?:\\|ud[89a-f]..)/g;

/**
 * JSON for other programs. Cutting a text short can leave half a character in it, which strict
 * readers such as jq refuse, so that becomes the replacement character.
 */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value ?? null, null, indent).replace(BACKSLASH_OR_HALF_PAIR, (found) =>
    found === "\\\\" ? found : "\ufffd",
  );
}
