/** A project's joint round needs no gate of its own, since each repository has had one. */
export function ungatedWord(isJointRound: boolean): string {
  return isJointRound ? "no joint gate" : "ungated";
}
