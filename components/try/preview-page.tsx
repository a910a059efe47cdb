"use client";

import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { LinkButton } from "@/components/ui/button";
import { Spinner } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Page, PageBody, PageHeader } from "@/components/ui/page";
import type { TryoutView } from "@/server/try/browser-tryouts";
import { Failure } from "./failure";
import { Output } from "./output";

const LOOK_EVERY_MS = 400;

/** Holds a new tab until the preview answers, and then gives way to it. It starts nothing. */
export function PreviewPage(): ReactNode {
  const query = useSearchParams();
  const [workspace, run] = [query.get("workspace") ?? "", query.get("run") ?? ""];
  const { data, error } = useOperation(
    "tryout",
    { run },
    { workspace, refetchInterval: LOOK_EVERY_MS, refetchIntervalInBackground: true },
  );
  const preview = data?.tryout?.state === "open" ? data.tryout.preview : null;
  const address = preview?.state === "serving" ? preview.url : null;
  useEffect(() => {
    if (address) location.replace(address);
  }, [address]);
  return (
    <Page>
      <PageHeader
        title="Preview"
        actions={
          <LinkButton href={urls.run(workspace, run, { tab: "try" })}>Go to the run</LinkButton>
        }
      />
      <PageBody narrow>
        <div className="flex flex-col gap-3">
          {error ? <RefusalPanel refusal={error.refusal} /> : <Standing tryout={data?.tryout} />}
        </div>
      </PageBody>
    </Page>
  );
}

function Waiting({ children }: { children: ReactNode }): ReactNode {
  return (
    <div role="status" className="flex gap-2.5">
      <Spinner label="Waiting" className="mt-0.5" />
      <div className="wrap-anywhere min-w-0">
        <p className="font-medium">The preview opens here as soon as it answers.</p>
        <p className="text-muted">{children}</p>
      </div>
    </div>
  );
}

function Standing({ tryout }: { tryout: TryoutView | null | undefined }): ReactNode {
  if (tryout === undefined || tryout?.state === "preparing")
    return <Waiting>{tryout?.progress}</Waiting>;
  if (tryout?.state === "refused") return <RefusalPanel refusal={tryout.refusal} />;
  if (!tryout?.preview) {
    return <Notice title="No preview is running.">Start it with Try it on the run's page.</Notice>;
  }
  const { preview, copy } = tryout;
  return (
    <>
      {copy.setupFailure && <Failure text={copy.setupFailure} />}
      {preview.state === "failed" ? (
        <Failure text={`${preview.message}\n${preview.output}`} />
      ) : (
        <>
          <Waiting>
            <code className="text-xs">{preview.command}</code> should listen at {preview.url}
          </Waiting>
          <Output text={preview.output} className="max-h-96" />
        </>
      )}
    </>
  );
}
