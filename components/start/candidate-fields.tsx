import type { ReactNode } from "react";
import { Field, Select } from "@/components/ui/field";
import { Checkbox } from "@/components/ui/toggle";
import { builtInAgent } from "@/lib/agents/catalog";
import { MOST_CANDIDATES } from "@/lib/config/settings";

export interface CandidatesValue {
  count: number;
  providers: string[];
}

const COUNTS = Array.from({ length: MOST_CANDIDATES - 1 }, (_, index) => index + 2);

/** How many times a task is built, and which of the `available` providers take turns at it. */
export function CandidateFields({
  value,
  available,
  onChange,
}: {
  value: CandidatesValue;
  available: readonly string[];
  onChange(value: CandidatesValue): void;
}): ReactNode {
  const { count, providers } = value;
  const offered = [...new Set([...available, ...providers])];
  const toggle = (name: string, on: boolean): void =>
    onChange({
      count,
      providers: on ? [...providers, name] : providers.filter((each) => each !== name),
    });
  return (
    <>
      <Field
        label="Candidates"
        hint={
          count > 1 &&
          `The best that passes the gate lands. A task costs about ${count} times as much, and a judge's call on top.`
        }
      >
        <Select
          value={count}
          onChange={(event) => onChange({ providers, count: Number(event.target.value) })}
        >
          <option value={1}>Build once</option>
          {COUNTS.map((each) => (
            <option key={each} value={each}>
              The best of {each}
            </option>
          ))}
        </Select>
      </Field>
      {count > 1 && offered.length > 1 && (
        <fieldset className="min-w-0">
          <legend className="mb-1.5 font-medium text-xs">Spread them over</legend>
          <div className="flex flex-wrap gap-x-4 gap-y-1.5">
            {offered.map((name) => (
              <Checkbox
                key={name}
                label={builtInAgent(name)?.label ?? name}
                checked={providers.includes(name)}
                onChange={(on) => toggle(name, on)}
              />
            ))}
          </div>
        </fieldset>
      )}
    </>
  );
}
