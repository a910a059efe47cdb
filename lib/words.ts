export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** "a, b, c and 4 more". */
export function listed(items: readonly string[], most = 10): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;
}

export function firstLine(text: string, most = 120): string {
  return shortened(text.trim().split("\n", 1)[0]?.trim() ?? "", most);
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${String(seconds % 60).padStart(2, "0")}s`;
  return `${Math.floor(minutes / 60)}h ${String(minutes % 60).padStart(2, "0")}m`;
}

export function dollars(amount: number | null): string {
  if (amount === null) return "unknown";
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function shortSha(sha: string): string {
  return sha.slice(0, 8);
}

/** One argument of a command that is shown for the user to paste. */
export function shellWord(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function byteSize(bytes: number): string {
  const units = ["kB", "MB", "GB", "TB"];
  const power = Math.min(Math.max(Math.floor(Math.log10(bytes) / 3), 1), units.length);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(amount < 10 && power > 1 ? 1 : 0)} ${units[power - 1]}`;
}
