import type { ReactNode } from "react";
import { urls } from "@/components/shell/urls";
import { LinkButton } from "@/components/ui/button";
import { Field, Input, Textarea } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page";
import type { FormPart } from "./choices";
import { IssuePicker } from "./issue-picker";
import { PlanPicker } from "./plan-picker";

export function ItemFields({ workspace, isConnected, choices, choose }: FormPart): ReactNode {
  return (
    <Section
      title="What to build"
      description="Each item is a run of its own. An issue or a sentence is planned first."
    >
      <PlanPicker
        workspace={workspace}
        picked={choices.plans}
        onChange={(plans) => choose({ plans })}
      />
      {isConnected && (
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
      )}
      <Field label="Your own items" hint="One on each line, or a Markdown list.">
        <Textarea
          rows={3}
          placeholder={"Fix the typo in the sign-up form\nAdd a --quiet flag"}
          value={choices.list}
          onChange={(event) => choose({ list: event.target.value })}
        />
      </Field>
      {!isConnected && (
        <Notice
          title="To pick issues and open pull requests, connect this repository's forge"
          action={
            <LinkButton size="sm" href={urls.settings()}>
              Settings
            </LinkButton>
          }
        />
      )}
    </Section>
  );
}
