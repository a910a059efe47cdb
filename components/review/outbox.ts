const RETRY_AFTER_MS = 2000;

function entriesIn<Value>(stored: string | null): Map<string, Value> {
  return new Map(JSON.parse(stored ?? "[]"));
}

function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/**
 * Changes that the manager has yet to confirm. They wait in local storage, so they outlive a reload
 * and a manager that is down, and the browser's other tabs hear of each.
 */
export class Outbox<Value> {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private isOpen = false;
  private isSending = false;

  constructor(
    private readonly storageKey: string,
    private readonly send: (key: string, value: Value) => Promise<unknown>,
  ) {}

  waiting(): Map<string, Value> {
    return entriesIn(localStorage.getItem(this.storageKey));
  }

  put(key: string, value: Value, sendAfterMs = 0): void {
    this.keep(this.waiting().set(key, value));
    this.sendSoon(sendAfterMs);
  }

  /** Sends until `leaving` aborts. What is unsent then is for the next page to read and send. */
  open(leaving: AbortSignal, onOtherTabs: (key: string, value: Value) => void): void {
    const hear = ({ key, oldValue, newValue }: StorageEvent): void => {
      if (key !== this.storageKey) return;
      const before = entriesIn<Value>(oldValue);
      for (const [name, value] of entriesIn<Value>(newValue)) {
        if (!isSame(before.get(name), value)) onOtherTabs(name, value);
      }
    };
    window.addEventListener("storage", hear, { signal: leaving });
    leaving.addEventListener("abort", () => {
      this.isOpen = false;
    });
    this.isOpen = true;
    this.sendSoon(0);
  }

  private keep(entries: Map<string, Value>): void {
    if (entries.size === 0) localStorage.removeItem(this.storageKey);
    else localStorage.setItem(this.storageKey, JSON.stringify([...entries]));
  }

  private sendSoon(afterMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.sendNext(), afterMs);
  }

  private async sendNext(): Promise<void> {
    const [next] = this.waiting();
    if (!next || this.isSending || !this.isOpen) return;
    const [key, value] = next;
    this.isSending = true;
    const isSaved = await this.send(key, value).then(
      () => true,
      () => false,
    );
    this.isSending = false;
    if (!this.isOpen) return;
    // One that failed, or has changed since, goes to the back.
    const waiting = this.waiting();
    const latest = waiting.get(key);
    waiting.delete(key);
    if (latest !== undefined && !(isSaved && isSame(latest, value))) waiting.set(key, latest);
    this.keep(waiting);
    this.sendSoon(isSaved ? 0 : RETRY_AFTER_MS);
  }
}
