import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";

export interface FoundSecret {
  /** The name of the rule that found it, such as "github" or "privatekey". */
  rule: string;
  line: number;
  text: string;
}

/**
 * These two object to `postgres://app:app@localhost`, which honest projects are full of. The rule
 * that obeys `secretlint-disable` is no scanner, so an agent cannot comment its way past.
 */
const TOO_EAGER = ["basicauth", "database-connection-string"];

/** Secretlint passes a key whose first bytes it does not know, such as an encrypted one. */
const ANY_PRIVATE_KEY =
  /-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s+(?:[\w-]+: .*[\r\n]\s*)*(?:[\w+/=]{40,}\s+){2}/g;

const SCANNERS = rules
  .map((rule) => ({ rule, name: rule.meta.id.replace("@secretlint/secretlint-rule-", "") }))
  .filter(({ rule, name }) => rule.meta.type === "scanner" && !TOO_EAGER.includes(name));

/**
 * The keys and tokens in a text file, by Secretlint's recommended rules. They are called directly,
 * because its own runner keeps a profile of every call for as long as the process lives.
 */
export async function secretsInFile(filePath: string, content: string): Promise<FoundSecret[]> {
  const source = { filePath, content, ext: filePath.endsWith(".json") ? ".json" : "" };
  const found: FoundSecret[] = [];
  const note = (rule: string, start: number, end: number): void => {
    const line = content.slice(0, start).split("\n").length;
    found.push({ rule, line, text: content.slice(start, end) });
  };
  for (const { rule, name } of SCANNERS) {
    const context: SecretLintRuleContext = {
      sharedOptions: {},
      createTranslator: () => (id) => ({ message: "", messageId: String(id), data: undefined }),
      ignore: () => {},
      report: ({ range }) => note(name, ...range),
    };
    await rule.create(context, {}).file?.(source as SecretLintSourceCode);
  }
  for (const { index, 0: text } of content.matchAll(ANY_PRIVATE_KEY)) {
    const isKnown = found.some((each) => each.text.startsWith(text.trimEnd()));
    if (!isKnown) note("privatekey", index, index + text.length);
  }
  return found;
}
