import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { type ApiError, type OutputOf, useOperation } from "@/components/api";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { PageBody } from "@/components/ui/page";
import { NoWorkspace } from "./no-workspace";

interface NamedWorkspace {
  id: string;
  workspace: OutputOf<"workspaces">[number] | undefined;
  /** The list has come, and does not have it. */
  isUnknown: boolean;
  error: ApiError | null;
}

/** The workspace that the page's address names. */
export function useNamedWorkspace(among: { unlisted?: boolean } = {}): NamedWorkspace {
  const id = useSearchParams().get("workspace") ?? "";
  const { data, error } = useOperation("workspaces", among);
  const workspace = data?.find((listed) => listed.id === id);
  return { id, workspace, isUnknown: data !== undefined && !workspace, error };
}

/** Stands in for a workspace's form while it loads, or says why it cannot. */
export function BeforeTheForm({
  named,
  error,
}: {
  named: NamedWorkspace;
  error: ApiError | null | undefined;
}): ReactNode {
  const refusal = (named.error ?? error)?.refusal;
  return (
    <PageBody>
      {refusal && <RefusalPanel refusal={refusal} />}
      {named.isUnknown ? <NoWorkspace /> : !refusal && <SkeletonRows />}
    </PageBody>
  );
}
