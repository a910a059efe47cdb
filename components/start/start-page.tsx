"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { type OutputOf, useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { Page, PageHeader } from "@/components/ui/page";
import { useSettled } from "@/components/ui/picker";
import { useKept } from "@/components/ui/use-kept";
import { BeforeTheForm, useNamedWorkspace } from "@/components/workspace/named-workspace";
import { PlanCheckView } from "./plan-check";
import { PlanFields, type PlanValue } from "./plan-fields";
import { isAsking, useRequest } from "./request";
import { RequestFields } from "./request-fields";
import { RequestOutlook } from "./request-outlook";
import { RunForm } from "./run-form";

/** The plan may be being written in a terminal beside this page. */
const REFRESH_MS = 3_000;

export function StartPage(): ReactNode {
  const named = useNamedWorkspace({ unlisted: true });
  const { id, workspace } = named;
  const found = useOperation("find-plans", {}, { workspace: id, enabled: workspace !== undefined });
  return (
    <Page>
      <PageHeader
        title="New run"
        crumbs={workspace ? [{ label: workspace.label, href: urls.workspace(id) }] : []}
      />
      {found.data ? (
        <StartForm key={id} workspace={id} found={found.data} />
      ) : (
        <BeforeTheForm named={named} error={found.error} />
      )}
    </Page>
  );
}

function StartForm({
  workspace,
  found,
}: {
  workspace: string;
  found: OutputOf<"find-plans">;
}): ReactNode {
  const query = useSearchParams();
  const [request, setRequest] = useRequest(workspace);
  // A link that names a plan means that plan, whatever was typed elsewhere.
  const namesPlan = query.has("plan");
  const asking = !namesPlan && isAsking(request);
  const [kept, setChosen] = useKept<Partial<PlanValue>>(["start-plan", query.toString()], {
    thisTab: true,
  });
  const chosen = kept ?? {
    plan: query.get("plan") ?? undefined,
    spec: query.get("spec") ?? undefined,
  };
  const plan = chosen.plan ?? found.plans[0]?.path ?? "";
  const selection = chosen.selection ?? {};
  const settledPlan = useSettled(plan.trim());
  const settledSelection = useSettled(chosen.selection);
  const checked = useOperation(
    "check-plan",
    { plan: settledPlan, ...settledSelection },
    {
      workspace,
      enabled: settledPlan !== "" && !asking,
      refetchInterval: REFRESH_MS,
      placeholderData: (previous) => (settledPlan === "" ? undefined : previous),
    },
  );
  const check = checked.data;
  const isCurrent =
    settledPlan === plan.trim() &&
    settledSelection === chosen.selection &&
    !checked.isPlaceholderData &&
    !checked.isError;
  const value: PlanValue = {
    plan,
    selection,
    spec: chosen.spec ?? check?.spec ?? found.specs[0]?.path ?? "",
  };

  return (
    <div className="flex min-h-0 flex-1 max-lg:flex-col max-lg:overflow-y-auto">
      <RunForm
        specs={found.specs.map(({ path }) => path)}
        workspace={workspace}
        value={value}
        check={isCurrent && !asking ? check : undefined}
        request={asking ? request : null}
        onAgain={(again) => setRequest({ ...request, again })}
        onStarted={() => (asking ? setRequest(null) : setChosen(null))}
      >
        {!namesPlan && (
          <RequestFields workspace={workspace} value={request} onChange={setRequest} />
        )}
        {!namesPlan && !asking && (
          <p className="flex items-center gap-3 text-faint text-xs before:h-px before:flex-1 before:bg-line after:h-px after:flex-1 after:bg-line">
            or run a plan that you have
          </p>
        )}
        {!asking && (
          <PlanFields
            found={found}
            check={check}
            value={value}
            onChange={(change) => setChosen({ ...chosen, ...change })}
          />
        )}
      </RunForm>
      {asking ? (
        <RequestOutlook planning={request.planning} />
      ) : (
        <PlanCheckView
          workspace={workspace}
          check={check}
          refusal={checked.error?.refusal}
          hasPlan={plan.trim() !== ""}
        />
      )}
    </div>
  );
}
