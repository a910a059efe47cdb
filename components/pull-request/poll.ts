/** Slow enough to stay far below the forges' rate limits. */
export const POLL_MS = 30_000;
