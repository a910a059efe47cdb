import { startObserver } from "./observer";
import { byHand } from "./tours/by-hand";
import { dispatch } from "./tours/dispatch";
import { review } from "./tours/review";
import { roles } from "./tours/roles";
import { steering } from "./tours/steering";

/** Each tour uses Weft as a script would. A release's record holds it to its calls, so only add. */
export const TOURS = { review, steering, "by-hand": byHand, dispatch, roles };

export async function observe(tour: string) {
  const observer = await startObserver();
  await TOURS[tour](observer);
  return observer.finish();
}
