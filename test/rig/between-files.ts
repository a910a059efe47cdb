import { afterAll, vi } from "vitest";

// Test files share their processes, so none may leave a stand-in to the next.
afterAll(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
  vi.restoreAllMocks();
});
