import type { ReactNode } from "react";
import { type OutputOf, useOperation } from "@/components/api";
import { Select } from "@/components/ui/field";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { featureBranch } from "@/lib/view/feature-branch";
import type { PickedPlan } from "./choices";
import { PickList, type PickRow } from "./pick-list";

type Found = Pick<OutputOf<"find-plans">, "plans" | "specs">;

/** The spec beside the plan, or else the one that is named like it. */
export function specFor({ plans, specs }: Found, plan: string): string {
  const topicOf = (path: string): string => featureBranch({ paths: [path] }, []);
  const beside = plans.find(({ path }) => path === plan)?.spec;
  return beside ?? specs.find(({ path }) => topicOf(path) === topicOf(plan))?.path ?? "";
}

function SpecSelect({
  found,
  value: { plan, spec },
  onChange,
}: {
  found: Found;
  value: PickedPlan;
  onChange(spec: string): void;
}): ReactNode {
  const paths = new Set([spec, ...found.specs.map(({ path }) => path)].filter(Boolean));
  if (paths.size === 0) return null;
  const hasOwn = found.plans.some((each) => each.path === plan && each.spec !== null);
  return (
    <Select
      aria-label={`Spec of ${plan}`}
      value={spec}
      className="w-full max-sm:mb-2 sm:w-64"
      onChange={({ target }) => onChange(target.value)}
    >
      {!hasOwn && <option value="">No spec</option>}
      {[...paths].map((path) => (
        <option key={path}>{path}</option>
      ))}
    </Select>
  );
}

/** The workspace's plans, and any other by its path. Each that is picked has a spec of its own. */
export function PlanPicker({
  workspace,
  picked,
  onChange,
}: {
  workspace: string;
  picked: readonly PickedPlan[];
  onChange(picked: PickedPlan[]): void;
}): ReactNode {
  const { data: found, error, isPending } = useOperation("find-plans", {}, { workspace });
  if (error) return <RefusalPanel refusal={error.refusal} />;
  if (isPending) return <SkeletonRows />;

  const pickOf = (path: string): PickedPlan | undefined => picked.find(({ plan }) => plan === path);
  const rowsFor = (search: string): PickRow<string>[] => {
    const known = new Set([
      ...found.plans.map(({ path }) => path),
      ...picked.map(({ plan }) => plan),
    ]);
    const matches = [...known].filter((path) => path.toLowerCase().includes(search.toLowerCase()));
    return (matches.length === 0 && search ? [search] : matches).map((path) => {
      const pick = pickOf(path);
      const setSpec = (spec: string): void =>
        onChange(picked.map((each) => (each === pick ? { ...each, spec } : each)));
      return {
        key: path,
        label: (
          <span className="wrap-anywhere font-normal">
            {!known.has(path) && <span className="text-muted">The plan at </span>}
            {path}
          </span>
        ),
        aside: pick && <SpecSelect found={found} value={pick} onChange={setSpec} />,
      };
    });
  };
  return (
    <PickList
      label="Plans"
      searchLabel="Find a plan"
      placeholder="Name or path"
      rowsFor={rowsFor}
      whenEmpty={() => "No plan was found here. Type the path of one."}
      picked={picked.map(({ plan }) => plan)}
      onChange={(paths) =>
        onChange(paths.map((plan) => pickOf(plan) ?? { plan, spec: specFor(found, plan) }))
      }
    />
  );
}
