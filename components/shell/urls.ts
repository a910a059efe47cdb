function address(path: string, query: Record<string, string | null | undefined>): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) search.set(name, value);
  const text = search.toString();
  return text ? `${path}?${text}` : path;
}

/** Every page's address. Ids go in the query, because a static export has fixed paths. */
export const urls = {
  home: (): string => "/",
  workspace: (id: string, options: { tab?: string; terminal?: string } = {}): string =>
    address("/workspace/", { id, ...options }),
  start: (workspace: string, options: { plan?: string; spec?: string } = {}): string =>
    address("/start/", { workspace, ...options }),
  run: (
    workspace: string,
    run: string,
    options: {
      tab?: string | null;
      node?: string | null;
      job?: string | null;
      finding?: string;
    } = {},
  ): string => address("/run/", { workspace, run, ...options }),
  preview: (workspace: string, run: string): string => address("/preview/", { workspace, run }),
  newBatch: (workspace: string): string => address("/new-batch/", { workspace }),
  batch: (workspace: string, batch: string): string => address("/batch/", { workspace, batch }),
  settings: (): string => "/settings/",
};
