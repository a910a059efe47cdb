"use client";

import { Play } from "lucide-react";
import { useRouter, useSearchParams } from "next/navigation";
import { type FormEvent, type ReactNode, useState } from "react";
import { type InputOf, type OutputOf, useAction, useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { AgentFields, type AgentValue } from "@/components/start/agent-fields";
import { CommandList } from "@/components/start/commands";
import { StartRefusal } from "@/components/start/start-refusal";
import { Button, LinkButton } from "@/components/ui/button";
import { Field, Input, Select, Textarea } from "@/components/ui/field";
import { SkeletonRows } from "@/components/ui/loading";
import { Notice, RefusalPanel } from "@/components/ui/notice";
import { Page, PageBody, PageHeader, Section } from "@/components/ui/page";
import { Checkbox, Switch } from "@/components/ui/toggle";
import { useKept } from "@/components/ui/use-kept";
import { NoWorkspace } from "@/components/workspace/no-workspace";
import { textsInList } from "@/lib/batch/items";
import { DEFAULT_MAX_OPEN } from "@/lib/batch/state";
import type { Settings } from "@/lib/config/settings";
import { SANDBOX_MEANINGS, SANDBOX_MODES, type SandboxMode } from "@/lib/sandbox/mode";
import { counted } from "@/lib/words";
import { IssuePicker } from "./issue-picker";
import { LimitFields, type LimitsValue, limitsInput } from "./limit-fields";

interface Choices {
  issues: number[];
  label: string;
  list: string;
  pr: boolean;
  watch: boolean;
  limits: LimitsValue;
  agent?: AgentValue;
  sandbox?: SandboxMode;
  allowRedBase?: boolean;
}

/** Where the text has no Markdown list, each line is an item. */
function textsOf(list: string): string[] {
  const found = textsInList(list, "The list");
  if (found.ok) return found.value;
  return found.refusal.code === "no-list" ? list.split("\n").filter((line) => line.trim()) : [];
}

function inputOf({
  issues,
  label,
  list,
  pr,
  watch,
  limits,
  agent,
  ...chosen
}: Choices): InputOf<"start-batch"> {
  const { settings, itemBudgetUsd, maxOpen } = limitsInput(limits);
  const { sandbox, allowRedBase } = chosen;
  return {
    items: [...issues.map((issue) => ({ issue })), ...textsOf(list).map((text) => ({ text }))],
    label: label.trim() || undefined,
    pr,
    watch: watch && (pr || label.trim() !== ""),
    itemBudgetUsd: itemBudgetUsd ?? undefined,
    maxOpen: pr ? maxOpen : undefined,
    settings: {
      ...settings,
      provider: agent?.provider || undefined,
      model: agent && (agent.model.trim() || null),
      sandbox,
      defaultSandbox: "strict",
      allowRedBase,
    },
  };
}

interface Part {
  workspace: string;
  isConnected: boolean;
  choices: Choices;
  choose(change: Partial<Choices>): void;
}

function WhatToBuild({ workspace, isConnected, choices, choose }: Part): ReactNode {
  return (
    <Section
      title="What to build"
      description="Each item is planned and built on a branch of its own, from your last commit."
    >
      {isConnected ? (
        <>
          <IssuePicker
            workspace={workspace}
            picked={choices.issues}
            onChange={(issues) => choose({ issues })}
          />
          <Field
            label="Every issue with this label"
            hint="Only a label that someone with write access has set counts."
          >
            <Input
              value={choices.label}
              spellCheck={false}
              autoCapitalize="off"
              onChange={(event) => choose({ label: event.target.value })}
            />
          </Field>
        </>
      ) : (
        <Notice
          title="To pick issues and open pull requests, connect this repository's forge"
          action={
            <LinkButton size="sm" href={urls.settings()}>
              Settings
            </LinkButton>
          }
        />
      )}
      <Field label="Your own items" hint="One on each line, or a Markdown list.">
        <Textarea
          rows={3}
          placeholder={"Fix the typo in the sign-up form\nAdd a --quiet flag"}
          value={choices.list}
          onChange={(event) => choose({ list: event.target.value })}
        />
      </Field>
    </Section>
  );
}

function How({ isConnected, choices, choose, settings }: Part & { settings: Settings }): ReactNode {
  const installed = useOperation("installed-agents", {}).data;
  const { pr, watch, label, limits } = choices;
  const mode = choices.sandbox ?? settings.sandbox;
  return (
    <Section title="How">
      <div className="grid grid-cols-2 gap-3">
        <AgentFields
          value={
            choices.agent ?? {
              provider: settings.provider ?? installed?.[0] ?? "",
              model: settings.model ?? "",
            }
          }
          installed={installed}
          custom={Object.keys(settings.providers)}
          onChange={(agent) => choose({ agent })}
        />
      </div>
      <LimitFields
        value={limits}
        opensPullRequests={pr}
        onChange={(changed) => choose({ limits: changed })}
      />
      <Field
        label="Sandbox"
        hint={
          mode
            ? SANDBOX_MEANINGS[mode]
            : "Anyone can write an issue, so issues are built under strict. Your own items are too, if your checks pass in it."
        }
      >
        <Select
          value={mode ?? ""}
          onChange={({ target }) =>
            choose({ sandbox: SANDBOX_MODES.find((each) => each === target.value) })
          }
        >
          {settings.sandbox === null && <option value="">The default</option>}
          {SANDBOX_MODES.map((each) => (
            <option key={each} value={each}>
              {each.charAt(0).toUpperCase() + each.slice(1)}
            </option>
          ))}
        </Select>
      </Field>
      {isConnected && (
        <>
          <Switch
            label="Open a pull request for each item"
            checked={pr}
            onChange={(on) => choose({ pr: on })}
          />
          <Switch
            label="Keep watching"
            hint="Takes up newly labelled issues, and sends comments and failed checks to the fixer."
            disabled={!pr && label.trim() === ""}
            checked={watch && (pr || label.trim() !== "")}
            onChange={(on) =>
              choose({
                watch: on,
                limits: {
                  ...limits,
                  maxOpen: limits.maxOpen || (on ? String(DEFAULT_MAX_OPEN) : ""),
                },
              })
            }
          />
        </>
      )}
    </Section>
  );
}

function BatchForm({
  workspace,
  isConnected,
  settings,
  commands,
}: Pick<Part, "workspace" | "isConnected"> & {
  settings: Settings;
  commands: OutputOf<"run-commands">;
}): ReactNode {
  const router = useRouter();
  const [kept, keep] = useKept<Choices>(["new-batch", workspace], { thisTab: true });
  const limits = {
    concurrency: String(settings.concurrency),
    budget: "",
    itemBudget: "",
    maxOpen: "",
  };
  const choices = kept ?? {
    issues: [],
    label: "",
    list: "",
    pr: isConnected,
    watch: false,
    limits,
  };
  const part: Part = {
    workspace,
    isConnected,
    choices,
    choose: (change) => keep({ ...choices, ...change }),
  };
  // Ticking the box vouches for one list, so a list that changes is asked about again.
  const [vouchedFor, vouch] = useState<string | null>(null);
  const isVouched = commands.approved || vouchedFor === commands.digest;
  const approve = useAction("approve-commands", { workspace, refreshes: ["run-commands"] });
  const start = useAction("start-batch", { workspace, onSuccess: () => keep(null) });
  const input = inputOf(choices);
  const count = input.items?.length ?? 0;
  const isEmpty = count === 0 && input.label === undefined;
  const refusal = (approve.error ?? start.error)?.refusal;
  const busy = approve.isPending || start.isPending || start.isSuccess;

  function begin(): void {
    start.mutate(input, { onSuccess: ({ id }) => router.push(urls.batch(workspace, id)) });
  }

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (commands.approved) begin();
    else approve.mutate({ digest: commands.digest }, { onSuccess: begin });
  }

  const picked = [
    count > 0 && counted(count, "item"),
    input.label && `the issues labelled ${input.label}`,
  ];
  const obstacle = isEmpty
    ? "Choose what to build."
    : isVouched
      ? null
      : "Approve the commands first.";
  return (
    <form onSubmit={submit} className="flex min-h-0 flex-1 flex-col">
      <PageBody narrow>
        <fieldset disabled={busy} className="flex min-w-0 flex-col gap-8">
          <WhatToBuild {...part} />
          <How {...part} settings={settings} />
          <Section title="Commands that will run">
            <CommandList commands={commands.commands} />
            {!commands.approved && (
              <Checkbox
                label="I approve these commands"
                hint="They come from the repository and run as you."
                checked={isVouched}
                onChange={(on) => vouch(on ? commands.digest : null)}
              />
            )}
            {settings.validate.length === 0 && (
              <Notice tone="warning" title="These runs are ungated">
                Nothing will check what lands. Name your test command as <code>validate</code> in
                weft.json.
              </Notice>
            )}
          </Section>
        </fieldset>
      </PageBody>
      <div className="shrink-0 border-t">
        <div className="mx-auto flex max-w-3xl flex-col gap-3 px-4 py-3 md:px-8">
          <StartRefusal refusal={refusal} />
          {(refusal?.code === "red-base" || choices.allowRedBase) && (
            <Checkbox
              label="Start although the gate fails now"
              disabled={busy}
              checked={choices.allowRedBase ?? false}
              onChange={(allowRedBase) => part.choose({ allowRedBase })}
            />
          )}
          <div className="flex items-center gap-2">
            <p role="status" className="wrap-anywhere line-clamp-2 flex-1 text-muted text-xs">
              {busy
                ? (start.progress ?? "Starting…")
                : (obstacle ?? `Builds ${picked.filter(Boolean).join(" and ")}.`)}
            </p>
            {start.isPending && (
              <Button variant="ghost" onClick={start.cancel}>
                Cancel
              </Button>
            )}
            <Button
              type="submit"
              variant="primary"
              icon={Play}
              busy={busy}
              disabled={obstacle !== null}
            >
              Start batch
            </Button>
          </div>
        </div>
      </div>
    </form>
  );
}

export function NewBatchPage(): ReactNode {
  const id = useSearchParams().get("workspace") ?? "";
  const workspaces = useOperation("workspaces", {});
  const workspace = workspaces.data?.find((listed) => listed.id === id);
  const here = { workspace: id, enabled: workspace !== undefined };
  const origin = useOperation("forge-origin", {}, here);
  const config = useOperation("run-settings", {}, here);
  const commands = useOperation("run-commands", { fromText: true }, here);
  const error = workspaces.error ?? origin.error ?? config.error ?? commands.error;
  const crumb = workspace && {
    label: workspace.label,
    href: urls.workspace(id, { tab: "batches" }),
  };
  return (
    <Page>
      <PageHeader title="New batch" crumbs={crumb ? [crumb] : []} />
      {origin.data && config.data && commands.data ? (
        <BatchForm
          key={id}
          workspace={id}
          isConnected={origin.data.ok}
          settings={config.data.settings}
          commands={commands.data}
        />
      ) : (
        <PageBody>
          {error && <RefusalPanel refusal={error.refusal} />}
          {!error && (workspace || !workspaces.data) && <SkeletonRows />}
          {workspaces.data && !workspace && <NoWorkspace />}
        </PageBody>
      )}
    </Page>
  );
}
