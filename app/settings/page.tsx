import type { ReactNode } from "react";
import { PasswordSection } from "@/components/auth/password-section";
import { Connections } from "@/components/settings/connections";
import { LimitsSection } from "@/components/settings/limits";
import { Skills } from "@/components/settings/skills";
import { Page, PageBody, PageHeader } from "@/components/ui/page";

export default function SettingsPage(): ReactNode {
  return (
    <Page>
      <PageHeader title="Settings" />
      <PageBody narrow>
        <Connections />
        <LimitsSection />
        <Skills />
        <PasswordSection />
      </PageBody>
    </Page>
  );
}
