import { useQuery } from "@tanstack/react-query";
import { FileText } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { type ApiError, fetchBlob, useOperation } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Skeleton, SkeletonRows } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import type { Commands } from "@/lib/agents/commands";
import { counted } from "@/lib/words";
import type { EvidenceFile } from "@/server/inspect/evidence";
import { useRun } from "./context";
import { Output } from "./transcript/blocks";
import { runPath } from "./use-run-feed";

const MOST_TEXT_BYTES = 200_000;
const FEW_COMMANDS = 8;

/** Evidence is kept with an attempt when it ends. */
export function useEvidence(attempt = ""): EvidenceFile[] {
  const { workspace, run } = useRun();
  const enabled = Boolean(run.attempts.get(attempt)?.outcome);
  return (
    useOperation("attempt-evidence", { run: run.id, attempt }, { workspace, enabled }).data ?? []
  );
}

/** What the tester really ran, which is not always what it says. */
export function CommandsRun({ commands: { last, count } }: { commands: Commands }): ReactNode {
  if (count === 0) {
    return (
      <Notice tone="warning" title="The tester ran no command">
        Its log holds none, so read its report with care.
      </Notice>
    );
  }
  return (
    <details open={count <= FEW_COMMANDS} className="text-xs">
      <summary className="w-fit rounded font-medium text-faint hover:text-ink">
        {counted(count, "command")} in the tester's log
        {count > last.length && `, of which these are the last ${last.length}`}
      </summary>
      <ol className="mt-1.5 divide-y rounded-md border bg-sunken">
        {last.map(({ command, failed }, index) => (
          <li key={index} className="flex items-start gap-2 px-3 py-1.5">
            <code className="wrap-anywhere min-w-0 flex-1 whitespace-pre-wrap">{command}</code>
            {failed && <span className="font-medium text-danger">Failed</span>}
          </li>
        ))}
      </ol>
    </details>
  );
}

interface Content {
  url: string;
  text: string;
}

function useContent(
  attempt: string,
  file: EvidenceFile,
  wanted: boolean,
): { content: Content | null; error: ApiError | null } {
  const { workspace, run } = useRun();
  const path = runPath(
    workspace,
    run.id,
    `evidence?${new URLSearchParams({ attempt, name: file.name })}`,
  );
  const { data, error } = useQuery<{ blob: Blob; text: string }, ApiError>({
    queryKey: ["evidence-file", path, file.bytes],
    queryFn: async ({ signal }) => {
      const blob = await fetchBlob(path, signal);
      return { blob, text: file.image ? "" : await blob.slice(0, MOST_TEXT_BYTES).text() };
    },
    enabled: wanted,
    staleTime: Infinity,
  });
  const [content, setContent] = useState<Content | null>(null);
  useEffect(() => {
    if (!data) return;
    const url = URL.createObjectURL(data.blob);
    setContent({ url, text: data.text });
    return () => URL.revokeObjectURL(url);
  }, [data]);
  return { content, error };
}

export function EvidenceFiles({
  attempt,
  files,
}: {
  attempt: string;
  files: EvidenceFile[];
}): ReactNode {
  return (
    <div className="flex flex-wrap items-start gap-2 empty:hidden">
      {files.map((file) => (
        <Evidence key={file.name} attempt={attempt} file={file} />
      ))}
    </div>
  );
}

function Evidence({ attempt, file }: { attempt: string; file: EvidenceFile }): ReactNode {
  const [open, setOpen] = useState(false);
  const { content, error } = useContent(attempt, file, open || file.image);
  const isCut = !file.image && file.bytes > MOST_TEXT_BYTES;
  const download = content && (
    <a
      href={content.url}
      download={file.name}
      className="rounded font-medium text-accent hover:underline"
    >
      Download
    </a>
  );
  return (
    <>
      {file.image ? (
        <button
          type="button"
          onClick={() => setOpen(true)}
          className="w-44 overflow-hidden rounded-md border text-left hover:border-faint"
        >
          {content ? (
            <img src={content.url} alt="" className="h-24 w-full object-cover object-top" />
          ) : (
            <Skeleton className="h-24" />
          )}
          <span className="block truncate border-t px-2 py-1 text-muted text-xs">{file.name}</span>
        </button>
      ) : (
        <Button size="sm" icon={FileText} onClick={() => setOpen(true)} className="max-w-full">
          <span className="truncate">{file.name}</span>
        </Button>
      )}
      <Dialog
        open={open}
        onOpenChange={setOpen}
        title={file.name}
        description={isCut && "Only its start is shown."}
        size="lg"
        footer={download}
      >
        {error && <RefusalPanel refusal={error.refusal} />}
        {!error && !content && <SkeletonRows />}
        {content &&
          (file.image ? (
            <img src={content.url} alt={file.name} className="self-center rounded-md border" />
          ) : (
            <Output text={content.text} />
          ))}
      </Dialog>
    </>
  );
}
