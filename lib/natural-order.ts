// Made at its first use, because loading the locale would slow every command's start.
let collator: Intl.Collator | undefined;

/** Compares names as people read them, with 2 before 10. */
export function naturalOrder(a: string, b: string): number {
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(a, b);
}
