import { MOST_PAGES, PAGE_SIZE } from "./client";

/** How GitHub's calls name a repository. */
export type Where = { owner: string; repo: string };

export function whereIs(fullName: string): Where {
  const [owner = "", repo = ""] = fullName.split("/");
  return { owner, repo };
}

interface Page<Item> {
  data: Item[];
  headers: { link?: string };
}

/** Counts the pages itself: `Link` says only whether there is another, never where to go. */
export async function allPages<Item>(
  read: (page: { page: number; per_page: number }) => Promise<Page<Item>>,
  isEnough: (soFar: Item[]) => boolean = () => false,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const { data, headers } = await read({ page, per_page: PAGE_SIZE });
    items.push(...data);
    if (!headers.link?.includes('rel="next"') || isEnough(items)) break;
  }
  return items;
}
