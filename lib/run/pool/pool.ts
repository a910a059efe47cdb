import { type Acceptors, emit } from "@/lib/run/acceptors";
import { spreadChoice } from "@/lib/run/candidates/queries";
import type { Reducers } from "@/lib/run/draft";
import type { RunEvent } from "@/lib/run/events";
import { isSettled, workWhere } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import type { Ceilings, HeardLimit, PoolEvent } from "./types";

/** What the driver sees of all that runs share. */
export type PoolIntent =
  | { type: "see-ceilings"; ceilings: Ceilings }
  /** All that hold now. One that is no longer among them is over. */
  | { type: "hear-usage-limits"; limits: HeardLimit[] };

export const poolReducers: Reducers<PoolEvent> = {
  "ceilings-seen"({ run }, { ceilings }) {
    run.ceilings = ceilings;
  },
};

function mayUse(run: Run, provider: string): boolean {
  const { settings } = run;
  const named = [settings, ...Object.values(settings.roles)].map((choice) => choice.provider);
  const isFor = (work: Work): boolean =>
    !isSettled(work) &&
    [work.agent, work.task, spreadChoice(run, work)].some((each) => each?.provider === provider);
  return (
    [...named, ...settings.candidateProviders, ...settings.fallback].includes(provider) ||
    workWhere(run, isFor).length > 0
  );
}

/** Each is heard only once, so that a resume can try the provider all the same. */
function hear(run: Run, limits: HeardLimit[], now: number): RunEvent[] {
  const news = limits.filter(({ provider, metAt, until }) => {
    const known = run.pauses.get(provider);
    return known?.metAt !== metAt && (known?.until ?? 0) < until && mayUse(run, provider);
  });
  const over = [...run.pauses].filter(
    ([provider, { metAt, until }]) =>
      metAt !== undefined && until > now && !limits.some((limit) => limit.provider === provider),
  );
  return [
    ...news.map(
      ({ provider, ...limit }): RunEvent => ({
        type: "provider-paused",
        provider,
        pause: { reason: "usage-limit", ...limit },
      }),
    ),
    ...over.map(
      ([provider, pause]): RunEvent => ({
        type: "provider-paused",
        provider,
        pause: { ...pause, until: 0 },
      }),
    ),
  ];
}

export const poolAcceptors: Acceptors<PoolIntent> = {
  "see-ceilings": (run, { ceilings }) =>
    JSON.stringify(run.ceilings) === JSON.stringify(ceilings)
      ? emit()
      : emit({ type: "ceilings-seen", ceilings }),

  "hear-usage-limits": (run, { limits }, now) => emit(...hear(run, limits, now)),
};
