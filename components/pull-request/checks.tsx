import clsx from "clsx";
import { CircleCheck, CircleDashed, CircleSlash, CircleX, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ExternalLink } from "@/components/ui/external-link";
import { Card, Section } from "@/components/ui/page";
import { TONE_TEXT, type Tone } from "@/components/ui/tone";
import type { Check } from "@/lib/forge/forge";

/** In the order in which they are listed. */
const LOOKS: Record<Check["state"], { icon: LucideIcon; tone: Tone }> = {
  failed: { icon: CircleX, tone: "danger" },
  running: { icon: CircleDashed, tone: "accent" },
  passed: { icon: CircleCheck, tone: "success" },
  cancelled: { icon: CircleSlash, tone: "warning" },
  skipped: { icon: CircleSlash, tone: "neutral" },
};

export function Checks({ checks }: { checks: Omit<Check, "summary" | "job">[] }): ReactNode {
  const groups = Object.keys(LOOKS)
    .map((state) => checks.filter((check) => check.state === state))
    .filter((group) => group.length > 0);
  const tally = groups.map((group) => `${group.length} ${group[0]?.state}`).join(", ");
  return (
    <Section title="Checks" actions={<p className="text-muted">{tally}</p>}>
      {checks.length === 0 && (
        <Card className="flex h-10 items-center gap-2.5 px-4 text-muted">
          <CircleDashed aria-hidden className="size-4 text-faint" />
          None has reported on the latest commit.
        </Card>
      )}
      {checks.length > 0 && (
        <Card>
          <ul className="divide-y">
            {groups.flat().map(({ key, name, state, url }) => {
              const { icon: Icon, tone } = LOOKS[state];
              return (
                <li key={key} className="flex h-10 items-center gap-2.5 px-4">
                  <Icon aria-hidden className={clsx("size-4 shrink-0", TONE_TEXT[tone])} />
                  <ExternalLink href={url} className="font-medium">
                    {name}
                  </ExternalLink>
                  <span className="ml-auto text-muted text-xs capitalize">{state}</span>
                </li>
              );
            })}
          </ul>
        </Card>
      )}
    </Section>
  );
}
