import type { Config } from "./schema";
import { DEFAULT_SETTINGS, type Settings } from "./settings";

type Layer = Config | Partial<Settings>;

function laidOver(below: Settings, layer: Layer): Settings {
  // A model's name means something only to the provider it was chosen for.
  const changesProvider = below.provider && layer.provider && layer.provider !== below.provider;
  return {
    ...below,
    ...(changesProvider && { model: null }),
    ...Object.fromEntries(Object.entries(layer).filter(([, value]) => value !== undefined)),
    providers: { ...below.providers, ...layer.providers },
    roles: { ...below.roles, ...layer.roles },
    timeouts: { ...below.timeouts, ...layer.timeouts },
  };
}

/** Lays each layer over the ones before it, starting from the defaults. */
export function resolveSettings(layers: readonly Layer[]): Settings {
  const settings = layers.reduce<Settings>(laidOver, DEFAULT_SETTINGS);
  const limitsGates = layers.some((layer) => layer.gateConcurrency !== undefined);
  return limitsGates
    ? { ...settings, sharesGates: true }
    : { ...settings, gateConcurrency: settings.concurrency };
}
