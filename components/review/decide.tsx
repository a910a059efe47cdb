import { Check, MessageSquareWarning } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction, useRequestIds } from "@/components/api";
import { useRun } from "@/components/run/context";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/dialog";
import { Field, Textarea } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { placeText } from "@/lib/review/place";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { openFindings } from "@/lib/run/queries";
import { isApprovable } from "@/lib/run/review/accept";
import type { Finding, Sha } from "@/lib/run/state";
import { counted, shortSha } from "@/lib/words";
import { SUMMARY_DRAFT } from "./composer";
import { useDraft, useReview } from "./context";

function FindingList({ findings }: { findings: readonly Finding[] }): ReactNode {
  return (
    <ul className="shrink-0 divide-y rounded-lg border empty:hidden">
      {findings.map((finding) => (
        <li key={finding.id} className="px-3 py-1.5">
          <p className="truncate">{finding.title}</p>
          <p className="truncate text-faint text-xs">
            {finding.id} · {placeText(finding) ?? "The whole result"}
          </p>
        </li>
      ))}
    </ul>
  );
}

function UnsentDrafts({ count }: { count: number }): ReactNode {
  if (count === 0) return null;
  return (
    <Notice tone="warning" title={`${counted(count, "draft")} not added`}>
      The fixer does not get a draft. You find yours under Comments.
    </Notice>
  );
}

export function RequestChangesButton({ commit }: { commit: Sha }): ReactNode {
  const { workspace, run } = useRun();
  const { store, threads } = useReview();
  const [askedAt, setAskedAt] = useState<number | null>(null);
  const text = useDraft(SUMMARY_DRAFT)?.text ?? "";
  const requestIdOf = useRequestIds();
  const request = useAction("request-changes", {
    workspace,
    refreshes: ["review-threads"],
    onSuccess() {
      store.set(SUMMARY_DRAFT, null);
      setAskedAt(null);
    },
  });
  const open = openFindings(run).map((found) => threads.find(({ id }) => id === found.id) ?? found);
  const hasPending = threads.some(({ stage }) => stage === "pending");
  const passes = counted(Math.max(1, run.settings.fixPasses), "fix pass", "fix passes");
  return (
    <>
      <Button
        size="sm"
        variant={hasPending ? "primary" : "secondary"}
        icon={MessageSquareWarning}
        onClick={() => {
          request.reset();
          setAskedAt(Date.now());
        }}
      >
        Request changes
      </Button>
      <ConfirmDialog
        open={askedAt !== null}
        onOpenChange={() => setAskedAt(null)}
        size="md"
        title="Request changes"
        description={
          open.length > 0
            ? `The fixer gets ${open.length === 1 ? "this" : `these ${open.length}`}, with up to ${passes}. Then the result is checked again and comes back to you.`
            : "Nothing is waiting to be sent, so say here what should change."
        }
        confirmLabel="Send to the fixer"
        busy={request.isPending}
        refusal={request.error?.refusal}
        onConfirm={() =>
          request.mutate({ run: run.id, commit, text, requestId: requestIdOf({ text, askedAt }) })
        }
      >
        <FindingList findings={open} />
        <Field label={open.length > 0 ? "Anything else (optional)" : "What should change"}>
          <Textarea
            rows={3}
            required={open.length === 0}
            value={text}
            onChange={({ target }) =>
              store.set(SUMMARY_DRAFT, target.value ? { text: target.value } : null)
            }
          />
        </Field>
        <UnsentDrafts count={store.countWritten() - Number(text.trim() !== "")} />
      </ConfirmDialog>
    </>
  );
}

export function ApproveButton({ commit }: { commit: Sha }): ReactNode {
  const { workspace, run } = useRun();
  const { store, threads } = useReview();
  // What the dialog showed, even if the run moves on behind it.
  const [asked, setAsked] = useState<{ commit: Sha; open: Finding[] } | null>(null);
  const approve = useAction("approve-run", { workspace, onSuccess: () => setAsked(null) });
  const isReady = isApprovable(run);
  const open = asked?.open ?? [];
  const alone =
    run.settings.apply === "none"
      ? `It stays on ${run.branch}.`
      : `It is then applied to ${run.target}.`;
  const outcome = isJointRound(run) ? "Each repository is then given its part." : alone;
  return (
    <>
      <Button
        size="sm"
        variant={threads.some(({ stage }) => stage === "pending") ? "secondary" : "primary"}
        icon={Check}
        disabled={!isReady}
        onClick={() => {
          approve.reset();
          setAsked({ commit, open: openFindings(run) });
        }}
      >
        Approve
      </Button>
      <ConfirmDialog
        open={asked !== null}
        onOpenChange={() => setAsked(null)}
        title={`Approve ${shortSha(asked?.commit ?? commit)}?`}
        description={outcome}
        confirmLabel={open.length > 0 ? "Approve anyway" : "Approve"}
        danger={open.length > 0}
        busy={approve.isPending}
        refusal={approve.error?.refusal}
        onConfirm={() =>
          asked &&
          approve.mutate({ run: run.id, commit: asked.commit, despite: open.map(({ id }) => id) })
        }
      >
        {open.length > 0 && (
          <>
            <Notice tone="warning" title={`${counted(open.length, "finding")} still open`}>
              Approving overrides that, on the record.
            </Notice>
            <FindingList findings={open} />
          </>
        )}
        <UnsentDrafts count={store.countWritten()} />
      </ConfirmDialog>
    </>
  );
}

export function DropDialog({ open, onClose }: { open: boolean; onClose(): void }): ReactNode {
  const { workspace, run } = useRun();
  const drop = useAction("drop-run", { workspace, onSuccess: onClose });
  const words = run.applied
    ? {
        title: "Reject what the feedback led to?",
        description: `The agents stop, and the result is ${shortSha(run.applied.commit)} again. The feedback is set aside, and each of its threads is told so.`,
        confirmLabel: "Reject",
      }
    : {
        title: "Drop this run?",
        description: `Its agents stop and nothing is applied. The branch ${run.branch} is kept, and Resume takes the run up again.`,
        confirmLabel: "Drop run",
      };
  return (
    <ConfirmDialog
      open={open}
      onOpenChange={onClose}
      {...words}
      danger
      busy={drop.isPending}
      refusal={drop.error?.refusal}
      onConfirm={() => drop.mutate({ run: run.id })}
    />
  );
}
