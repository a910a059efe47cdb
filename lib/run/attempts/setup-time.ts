/** What preparing a worktree took, for one attempt or gate. */
export interface SetupTime {
  /** What became of the dependencies. `ran` where setup has nothing that can be kept. */
  how: "installed" | "copied" | "reused" | "ran";
  ms: number;
  /** The part that every job pays, because Weft cannot tell what it depends on. */
  repeatedMs: number;
}
