/** Some runs together may have `most` places. Claims that name the same `scope` share them. */
export interface Bound {
  scope: string;
  most: number;
  /** Follows "waits for". */
  why: string;
}

/** One process's places for agents, or for gates. */
export interface Claim {
  owner: string;
  held: number;
  /** How many more it could use now. */
  wanted: number;
  /** When it began to wait, or last got or gave up a place. */
  since: number;
  bounds: readonly Bound[];
}

export interface Share {
  granted: number;
  /** What keeps it from the rest that it wanted. */
  full: Bound | null;
}

/**
 * Deals out the free places one by one: each to the claim that has the fewest, and among those to
 * the one that has waited longest. Every process works out the same deal, and takes only its part.
 */
export function shareOf(owner: string, claims: readonly Claim[]): Share {
  const used = new Map<string, number>();
  const use = ({ bounds }: Claim, count: number): void => {
    for (const { scope } of bounds) used.set(scope, (used.get(scope) ?? 0) + count);
  };
  const fullBound = ({ bounds }: Claim): Bound | null =>
    bounds.find(({ scope, most }) => (used.get(scope) ?? 0) >= most) ?? null;
  for (const claim of claims) use(claim, claim.held);

  const hands = claims.map((claim) => ({ ...claim, granted: 0 }));
  while (true) {
    const [next] = hands
      .filter((hand) => hand.granted < hand.wanted && !fullBound(hand))
      .sort(
        (a, b) =>
          a.held + a.granted - (b.held + b.granted) ||
          a.since - b.since ||
          a.owner.localeCompare(b.owner),
      );
    if (!next) break;
    next.granted += 1;
    use(next, 1);
  }
  const own = hands.find((hand) => hand.owner === owner);
  return {
    granted: own?.granted ?? 0,
    full: own && own.granted < own.wanted ? fullBound(own) : null,
  };
}
