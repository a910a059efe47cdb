import type { ReactNode } from "react";
import { useOperation } from "@/components/api";
import { LimitFields } from "@/components/batch/limit-fields";
import { AgentFields } from "@/components/start/agent-fields";
import { SandboxField } from "@/components/start/sandbox-field";
import { Field, Input } from "@/components/ui/field";
import { Section } from "@/components/ui/page";
import { Switch } from "@/components/ui/toggle";
import { DEFAULT_MAX_OPEN } from "@/lib/batch/state";
import { canWatch, type FormPart, type Way } from "./choices";

const PULL_REQUEST_LABELS: Record<Way, string> = {
  apart: "Open a pull request for each item",
  together: "End with one pull request",
  project: "End with a pull request in each repository that changes",
};

const OF_ISSUES =
  "Anyone can write an issue, so issues are built under strict, which keeps agents away from your other files and credentials. Other items are too, if your checks pass in it.";

function JointFields({ settings, choices, choose, into }: FormPart & { into: string }): ReactNode {
  const where = choices.way === "project" ? "In each repository that changes. " : "";
  return (
    <>
      <Field label="Target branch" hint={`${where}A new name leaves your checkout as it is.`}>
        <Input
          value={into}
          placeholder={choices.pr ? "A new branch" : "The branch that is checked out"}
          spellCheck={false}
          autoCapitalize="off"
          onChange={(event) => choose({ into: event.target.value })}
        />
      </Field>
      <Switch
        label="Human review"
        hint="Pause for your approval of the whole, before anything is applied."
        checked={choices.humanReview ?? settings.humanReview}
        onChange={(humanReview) => choose({ humanReview })}
      />
    </>
  );
}

function ForgeFields({ choices, choose }: FormPart): ReactNode {
  const { way, pr, watch, limits } = choices;
  return (
    <>
      <Switch label={PULL_REQUEST_LABELS[way]} checked={pr} onChange={(on) => choose({ pr: on })} />
      {way === "apart" && (
        <Switch
          label="Keep watching"
          hint="Takes up newly labelled issues, and sends comments and failed checks to the fixer."
          disabled={!canWatch(choices)}
          checked={watch && canWatch(choices)}
          onChange={(on) => {
            const maxOpen = limits.maxOpen || (on ? String(DEFAULT_MAX_OPEN) : "");
            choose({ watch: on, limits: { ...limits, maxOpen } });
          }}
        />
      )}
    </>
  );
}

export function HowFields(part: FormPart & { into: string }): ReactNode {
  const { workspace, isConnected, settings, choices, choose } = part;
  const installed = useOperation("installed-agents", {}).data;
  const usual = {
    provider: settings.provider ?? installed?.[0] ?? "",
    model: settings.model ?? "",
  };
  const isProject = choices.way === "project";
  return (
    <Section title="How">
      {isProject && (
        <Switch
          label="One agent for all repositories"
          hint="Otherwise each has the one that its own settings name."
          checked={choices.agent !== undefined}
          onChange={(on) => choose({ agent: on ? usual : undefined })}
        />
      )}
      {(!isProject || choices.agent) && (
        <div className="grid grid-cols-2 gap-3">
          <AgentFields
            value={choices.agent ?? usual}
            installed={installed}
            custom={Object.keys(settings.providers)}
            onChange={(agent) => choose({ agent })}
          />
        </div>
      )}
      <LimitFields
        value={choices.limits}
        opensPullRequests={choices.pr && choices.way === "apart"}
        onChange={(limits) => choose({ limits })}
      />
      <SandboxField
        workspace={workspace}
        named={settings.sandbox}
        value={choices.sandbox}
        ofDefault={isConnected && !isProject ? OF_ISSUES : undefined}
        onChange={(sandbox) => choose({ sandbox })}
      />
      {choices.way !== "apart" && <JointFields {...part} />}
      {isConnected && <ForgeFields {...part} />}
    </Section>
  );
}
