export function loadText({ taken, waiting }: { taken: number; waiting: number }): string {
  return `${taken} in use${waiting > 0 ? `, ${waiting} waiting` : ""}`;
}

export function usageLimitText({ provider, until }: { provider: string; until: string }): string {
  const time = new Date(until).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `${provider} is at its usage limit until ${time}.`;
}
