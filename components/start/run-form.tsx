import { useRouter } from "next/navigation";
import { type FormEvent, type ReactNode, useRef, useState } from "react";
import { type InputOf, useAction, useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { Field, Input } from "@/components/ui/field";
import { Progress, SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { Checkbox, Switch } from "@/components/ui/toggle";
import { useKept } from "@/components/ui/use-kept";
import type { Commands } from "@/lib/config/detect";
import type { PlanCheck } from "@/lib/plan/report";
import type { OtherRun } from "@/lib/plan/same-tasks";
import type { SandboxMode } from "@/lib/sandbox/mode";
import { featureBranch } from "@/lib/view/feature-branch";
import { headingOf } from "@/lib/view/run-card";
import { AgentFields, type AgentValue } from "./agent-fields";
import { CandidateFields, type CandidatesValue } from "./candidate-fields";
import { CommandList } from "./commands";
import { RehearseButton } from "./doctor";
import {
  ApprovalLink,
  CommandApproval,
  StartButton,
  StartRefusal,
  UngatedNotice,
} from "./form-parts";
import type { PlanValue } from "./plan-fields";
import { type RequestValue, requestInput } from "./request";
import { ReviewerFields } from "./reviewer-fields";
import { RunEstimate } from "./run-estimate";
import { SandboxField } from "./sandbox-field";

/** What the user changed; the rest comes from the repository's config. */
interface Choices {
  agent?: AgentValue;
  concurrency?: string;
  candidates?: CandidatesValue;
  humanReview?: boolean;
  allowRedBase?: boolean;
  into?: string;
  pr?: boolean;
  sandbox?: SandboxMode;
  /** The detected gate, taken where weft.json names none. */
  gate?: Commands;
  /** The ids of the reviewers in weft.json that this run goes without. */
  withoutReviewers?: string[];
}

function overridesOf({
  agent,
  concurrency,
  candidates,
  humanReview,
  allowRedBase,
  sandbox,
  gate,
}: Choices): InputOf<"start-run">["settings"] {
  return {
    provider: agent?.provider || undefined,
    model: agent && (agent.model.trim() || null),
    concurrency: concurrency === undefined ? undefined : Number(concurrency),
    candidates: candidates?.count,
    candidateProviders: candidates?.providers,
    humanReview,
    allowRedBase,
    sandbox,
    defaultSandbox: "strict",
    ...gate,
  };
}

function whyNotYet(check: PlanCheck | undefined): string | null {
  if (!check) return "Describe a change, or choose the tasks to run.";
  if (check.faults.length > 0) return "Correct the plan's faults first.";
  if (check.question) return "Choose which tasks to run.";
  return check.analysis.openTasks === 0 ? "Every task in this plan is done." : null;
}

function targetHint(branch: { remoteOnly: boolean } | undefined): string {
  if (!branch) return "A new branch, from your last commit.";
  return branch.remoteOnly
    ? "A local copy of origin's branch gets the result."
    : "The run builds on this branch, and adds its result.";
}

/** What the button does when another run has these tasks for the same branch. */
const JOIN_LABELS: Partial<Record<OtherRun["state"], string>> = {
  starting: "Follow run",
  running: "Follow run",
  unfinished: "Resume run",
};

function Group({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-3.5 border-b px-4 py-4 last:border-0 md:px-5">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </div>
  );
}

/** Everything about a run but its plan, whose fields are the `children`. */
export function RunForm({
  workspace,
  value,
  specs,
  check,
  request,
  onAgain,
  onStarted,
  children,
}: {
  workspace: string;
  value: PlanValue;
  /** The specs that were found in the workspace. */
  specs: readonly string[];
  check: PlanCheck | undefined;
  /** What was typed, if the run begins with that and not with the plan. */
  request: RequestValue | null;
  onAgain(again: boolean): void;
  onStarted(): void;
  children: ReactNode;
}): ReactNode {
  const router = useRouter();
  const [kept, setChoices] = useKept<Choices>(["start", workspace], { thisTab: true });
  const choices = kept ?? {};
  const choose = (change: Choices): void => setChoices({ ...choices, ...change });
  const config = useOperation("run-settings", {}, { workspace });
  const installed = useOperation("installed-agents", {}).data;
  const branches = useOperation("workspace-branches", {}, { workspace }).data ?? [];
  const isConnected = useOperation("forge-origin", {}, { workspace }).data?.ok ?? false;
  const starting = {
    workspace,
    refreshes: ["overview", "run-settings", "run-commands"],
    onSuccess() {
      setChoices(null);
      onStarted();
    },
  } as const;
  const ofPlan = useAction("start-run", starting);
  const ofText = useAction("start-from-text", starting);
  const start = request ? ofText : ofPlan;
  const obstacle = request ? null : whyNotYet(check);
  const approve = useAction("approve-commands", { workspace, refreshes: ["run-commands"] });
  const planInput = { plan: value.plan.trim(), selection: value.selection };
  const listing = useOperation(
    "run-commands",
    { ...(request ? { fromText: true } : planInput), settings: choices.gate },
    { workspace, enabled: obstacle === null },
  );
  // Ticking the box vouches for one list, so a list that changes is asked about again.
  const [vouchedFor, vouch] = useState<string | null>(null);
  const isKnownSpec = specs.includes(value.spec) && /\.md$/i.test(value.spec);
  const spec = useOperation(
    "read-document",
    { path: value.spec },
    { workspace, enabled: isKnownSpec },
  );
  // The spec names the default branch, so nothing can be started until it has been read.
  const commands = spec.isLoading ? undefined : listing.data;
  const isVouched = commands !== undefined && (commands.approved || vouchedFor === commands.digest);

  const settings = config.data?.settings;
  const offeredGate = config.data?.offeredGate;
  const agent = choices.agent ?? {
    provider: settings?.provider ?? installed?.[0] ?? "",
    model: settings?.model ?? "",
  };
  const into =
    choices.into ??
    // The run names the branch, once it knows what an issue is called.
    (request && "") ??
    // A fresh name would build the same tasks a second time.
    check?.otherRun?.target ??
    featureBranch(
      { paths: [value.spec, value.plan], heading: headingOf(spec.data?.text ?? "") },
      branches.map(({ name }) => name),
    );
  const target = branches.find(({ name }) => name === into.trim());
  const joined = check?.otherRun?.target === into.trim() ? check.otherRun.state : null;
  const needsApproval = obstacle === null && commands !== undefined && !isVouched;
  const isHeldBack = obstacle !== null || needsApproval;
  const approval = useRef<HTMLButtonElement>(null);
  const refusal = (approve.error ?? start.error)?.refusal;
  const busy = approve.isPending || start.isPending || ofPlan.isSuccess || ofText.isSuccess;

  const { withoutReviewers = [] } = choices;
  const shared = {
    into: into.trim() || undefined,
    fromTarget: true,
    settings: {
      ...overridesOf(choices),
      ...(withoutReviewers.length > 0 && {
        reviewers: settings?.reviewers.filter(({ id }) => !withoutReviewers.includes(id)),
      }),
    },
  };
  const input = { ...shared, ...planInput, spec: value.spec.trim() || null };
  const fromText = request?.planning === "none" ? "one-task" : "planned";
  const estimated = {
    ...(request ? ({ fromText } as const) : planInput),
    settings: shared.settings,
  };

  function submit(event: FormEvent): void {
    event.preventDefault();
    // A key submits the form even while its button is disabled.
    if (isHeldBack || !commands) return void approval.current?.focus();
    if (commands?.approved === false)
      approve.mutate({ digest: commands.digest }, { onSuccess: begin });
    else begin();
  }

  function begin(): void {
    // Given here, it is dropped if the user has left the page.
    const onSuccess = ({ id }: { id: string }): void => router.push(urls.run(workspace, id));
    const pr = (isConnected && choices.pr) || undefined;
    if (request) ofText.mutate({ ...requestInput(request), ...shared, pr }, { onSuccess });
    else ofPlan.mutate({ ...input, pr }, { onSuccess });
  }

  return (
    <form onSubmit={submit} className="flex shrink-0 flex-col lg:w-96 lg:border-r">
      <div className="relative min-h-0 flex-1 lg:overflow-y-auto">
        <fieldset disabled={busy} className="min-w-0">
          <Group title="What to build">{children}</Group>
          {config.error && <RefusalPanel refusal={config.error.refusal} className="m-4" />}
          {config.isPending && <SkeletonRows className="p-5" />}
          {settings && (
            <>
              <Group title="How">
                <div className="grid grid-cols-2 gap-3">
                  <AgentFields
                    value={agent}
                    installed={installed}
                    custom={Object.keys(settings.providers)}
                    onChange={(chosen) => choose({ agent: chosen })}
                  />
                </div>
                <div className="grid grid-cols-[1fr_6rem] gap-3">
                  <Field label="Target branch" hint={targetHint(target)}>
                    <Input
                      required={!request}
                      value={into}
                      placeholder="Named after the change"
                      spellCheck={false}
                      autoCapitalize="off"
                      onChange={(event) => choose({ into: event.target.value })}
                    />
                  </Field>
                  <Field label="Agents at once">
                    <Input
                      type="number"
                      required
                      min={1}
                      max={1000}
                      value={choices.concurrency ?? settings.concurrency}
                      onChange={(event) => choose({ concurrency: event.target.value })}
                    />
                  </Field>
                </div>
                <CandidateFields
                  value={
                    choices.candidates ?? {
                      count: settings.candidates,
                      providers: settings.candidateProviders,
                    }
                  }
                  available={[...Object.keys(settings.providers), ...(installed ?? [])]}
                  onChange={(candidates) => choose({ candidates })}
                />
                <SandboxField
                  workspace={workspace}
                  named={settings.sandbox}
                  value={choices.sandbox}
                  onChange={(sandbox) => choose({ sandbox })}
                />
                <Switch
                  label="Human review"
                  hint="Pause for your approval before anything is applied."
                  checked={choices.humanReview ?? settings.humanReview}
                  onChange={(humanReview) => choose({ humanReview })}
                />
                {isConnected && (
                  <Switch
                    label="End with a pull request"
                    hint="The branch is pushed and proposed once the result is applied."
                    checked={choices.pr ?? false}
                    onChange={(pr) => choose({ pr })}
                  />
                )}
                {offeredGate && (
                  <Switch
                    label="Use the project's own checks"
                    hint={`weft.json names no gate. This run can use: ${offeredGate.validate.join(" && ")}`}
                    checked={choices.gate !== undefined}
                    onChange={(on) => choose({ gate: on ? offeredGate : undefined })}
                  />
                )}
              </Group>
              {settings.review && (
                <Group title="Who reviews the result">
                  <ReviewerFields
                    settings={settings}
                    leftOut={withoutReviewers}
                    onChange={(ids) => choose({ withoutReviewers: ids })}
                  />
                </Group>
              )}
              {commands && (
                <Group title="Commands that will run">
                  <CommandList commands={commands.commands} />
                  {!commands.approved && (
                    <CommandApproval
                      ref={approval}
                      checked={isVouched}
                      onChange={(on) => vouch(on ? commands.digest : null)}
                    />
                  )}
                  {settings.validate.length === 0 && !choices.gate && (
                    <UngatedNotice title="This run is ungated" />
                  )}
                </Group>
              )}
              {listing.error && <RefusalPanel refusal={listing.error.refusal} className="m-4" />}
            </>
          )}
        </fieldset>
      </div>
      <div className="flex shrink-0 flex-col gap-3 border-t px-4 py-3 md:px-5">
        <StartRefusal
          refusal={refusal}
          busy={busy}
          allowRedBase={choices.allowRedBase}
          onAllow={(allowRedBase) => choose({ allowRedBase })}
        />
        {request && (refusal?.code === "already-asked" || request.again) && (
          <Checkbox
            label="Build it again"
            hint="A second run, which is paid for like the first."
            disabled={busy}
            checked={request.again ?? false}
            onChange={onAgain}
          />
        )}

        {!busy && !refusal && obstacle === null && (
          <RunEstimate workspace={workspace} input={estimated} tasks={check?.tasks} />
        )}
        {busy && (
          <div className="flex flex-col gap-2">
            <p role="status" className="wrap-anywhere line-clamp-3 text-muted text-xs">
              {start.progress ?? "Starting…"}
            </p>
            <Progress label="Starting the run" value={null} />
          </div>
        )}
        <div className="flex items-center justify-end gap-2">
          <p className="flex-1 text-faint text-xs">
            {!busy && obstacle}
            {!busy && needsApproval && <ApprovalLink to={approval} />}
          </p>
          {!busy && (
            <RehearseButton
              workspace={workspace}
              input={request ? shared : input}
              commands={commands}
              disabled={isHeldBack}
            />
          )}
          <StartButton start={start} busy={busy} disabled={isHeldBack || !settings || !commands}>
            {(!busy && joined && JOIN_LABELS[joined]) || "Start run"}
          </StartButton>
        </div>
      </div>
    </form>
  );
}
