"use client";

import { ArrowRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { type OutputOf, useAction, useOperation } from "@/components/api";
import { useRun } from "@/components/run/context";
import { useUnsent } from "@/components/run/use-steering";
import { urls } from "@/components/shell/urls";
import { Button, LinkButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { ExternalLink } from "@/components/ui/external-link";
import { Field, Input, Select, Textarea } from "@/components/ui/field";
import { Awaiting } from "@/components/ui/loading";
import { Markdown } from "@/components/ui/markdown";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Tabs } from "@/components/ui/tabs";
import { Ticked } from "@/components/ui/ticked";
import { toast } from "@/components/ui/toast";
import { Checkbox } from "@/components/ui/toggle";
import {
  BODY_LIMIT,
  FORGE_WORDS,
  type ForgeKind,
  type PullRequestText,
  TITLE_LIMIT,
} from "@/lib/forge/forge";
import { withoutCollapsing } from "@/lib/forge/markdown";
import { inBrowserWords } from "@/lib/view/browser-words";

type Preview = OutputOf<"pull-request-preview">;

const BODY_VIEWS = [
  { id: "write", label: "Write" },
  { id: "preview", label: "Preview" },
] as const;

function BodyEditor({ body, onChange }: { body: string; onChange(body: string): void }): ReactNode {
  const [view, setView] = useState<"write" | "preview">("write");
  return (
    <Tabs
      label="Body view"
      tabs={BODY_VIEWS}
      value={view}
      onChange={(id) => setView(id)}
      className="flex-none! overflow-hidden rounded-lg border"
    >
      {view === "write" ? (
        <Textarea
          aria-label="Body"
          value={body}
          maxLength={BODY_LIMIT}
          spellCheck={false}
          onChange={(event) => onChange(event.target.value)}
          className="h-[34dvh] resize-none rounded-t-none! rounded-b-lg! border-0! px-3! py-2.5! font-mono text-xs! shadow-none!"
        />
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard
        <div tabIndex={0} className="h-[34dvh] overflow-y-auto px-4 py-3 -outline-offset-2">
          <Markdown text={withoutCollapsing(body)} />
        </div>
      )}
    </Tabs>
  );
}

function Route({
  preview,
  base = preview.base,
  onBase,
}: {
  preview: Preview;
  /** The user's choice, which may have been refused. */
  base: string | undefined;
  onBase(base: string): void;
}): ReactNode {
  const { workspace } = useRun();
  const branches = useOperation("workspace-branches", {}, { workspace }).data ?? [];
  const others = branches
    .filter(({ name, onOrigin }) => onOrigin && name !== preview.head && !name.startsWith("graph/"))
    .map(({ name }) => name);
  const bases = new Set([preview.base, base, ...others]);
  return (
    <div className="flex flex-wrap items-center gap-2">
      <code className="wrap-anywhere rounded-md bg-hover px-2 py-1.5 text-xs">{preview.head}</code>
      <ArrowRight aria-label="into" className="size-3.5 text-faint" />
      <Select
        aria-label="Base branch"
        value={preview.existing?.base ?? base}
        disabled={preview.existing !== null}
        onChange={(event) => onBase(event.target.value)}
        className="max-w-56"
      >
        {[...bases].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </Select>
    </div>
  );
}

export function CreateDialog({
  kind,
  open,
  onOpenChange,
}: {
  kind: ForgeKind;
  open: boolean;
  onOpenChange(open: boolean): void;
}): ReactNode {
  const { workspace, run, openTab } = useRun();
  const { name, request, short, sign } = FORGE_WORDS[kind];
  const [edits, setEdits] = useUnsent<Partial<PullRequestText>>("pull-request");
  const [base, setBase] = useState<string>();
  const [draft, setDraft] = useState(false);
  const [preview, setPreview] = useState<Preview>();
  const look = useAction("pull-request-preview", {
    workspace,
    refreshes: [],
    onSuccess: setPreview,
  });
  const create = useAction("pull-request-create", {
    workspace,
    onSuccess({ created, number, notes }) {
      const news = notes.filter((note) => !preview?.notes.includes(note));
      toast(`${created ? "Opened" : "Updated"} ${short} ${sign}${number}.`, {
        detail: news.join(" "),
      });
      setEdits(null);
      onOpenChange(false);
      openTab("pull-request");
    },
  });
  useEffect(() => {
    if (open) look.mutate({ run: run.id, base });
  }, [open, base, run.id, look.mutate]);

  const text = preview && { title: preview.title, body: preview.body, ...edits };
  const refusal = (look.error ?? create.error)?.refusal;
  const needsToken = ["not-connected", "bad-token", "git-auth"].includes(refusal?.code ?? "");
  const footer = (
    <>
      <div className="mr-auto self-center">
        {create.isPending ? (
          <p role="status" className="text-muted tabular-nums">
            {create.progress}
          </p>
        ) : (
          preview?.existing === null && (
            <Checkbox label="Draft" checked={draft} onChange={setDraft} />
          )
        )}
      </div>
      <Button onClick={() => (create.isPending ? create.cancel() : onOpenChange(false))}>
        Cancel
      </Button>
      <Button type="submit" variant="primary" busy={create.isPending} disabled={!look.isSuccess}>
        {preview?.existing ? "Update" : "Create"} {short}
      </Button>
    </>
  );

  return (
    <Dialog
      open={open}
      onOpenChange={onOpenChange}
      size="lg"
      title={`${preview?.existing ? "Add to the" : "New"} ${request}`}
      description={`Weft pushes the branch to ${name}, and never forces it.`}
      footer={footer}
      onSubmit={() =>
        create.mutate({ run: run.id, ...edits, base, draft, another: run.pullRequest !== null })
      }
    >
      {refusal && (
        <RefusalPanel
          refusal={refusal}
          action={
            needsToken && (
              <LinkButton size="sm" href={urls.settings()}>
                Settings
              </LinkButton>
            )
          }
        />
      )}
      {!preview && !refusal && <Awaiting who={name} className="h-48" />}
      {preview && text && (
        <>
          <Route
            preview={preview}
            base={base}
            onBase={(chosen) => {
              create.reset();
              setBase(chosen);
            }}
          />
          {preview.existing && (
            <Notice
              title={`A ${request} is open from this branch already.`}
              action={
                preview.unusedBody !== null &&
                text.body === preview.body && (
                  <Button
                    size="sm"
                    onClick={() =>
                      setEdits({ ...edits, body: `${text.body}\n\n${preview.unusedBody}` })
                    }
                  >
                    Add Weft's description
                  </Button>
                )
              }
            >
              <ExternalLink href={preview.existing.url}>
                {sign}
                {preview.existing.number} {preview.existing.title}
              </ExternalLink>{" "}
              gets these commits.{" "}
              {preview.unusedBody === null
                ? "Its body gains this run's description."
                : "A person wrote its body, which stays as it is unless you edit it here."}
            </Notice>
          )}
          {preview.notes.map((note) => (
            <Notice key={note} title={<Ticked text={inBrowserWords(note)} />} />
          ))}
          <Field label="Title">
            <Input
              required
              maxLength={TITLE_LIMIT}
              value={text.title}
              onChange={(event) => setEdits({ ...edits, title: event.target.value })}
            />
          </Field>
          <BodyEditor body={text.body} onChange={(body) => setEdits({ ...edits, body })} />
        </>
      )}
    </Dialog>
  );
}
