import { Boxes, GitBranch, GitMerge } from "lucide-react";
import { useRouter } from "next/navigation";
import { type FormEvent, type ReactNode, type Ref, useRef } from "react";
import { useAction, useOperation } from "@/components/api";
import { urls } from "@/components/shell/urls";
import { CommandList } from "@/components/start/commands";
import {
  ApprovalLink,
  CommandApproval,
  StartButton,
  StartRefusal,
  UngatedNotice,
} from "@/components/start/form-parts";
import { RefusalPanel } from "@/components/ui/notice";
import { PageBody, Section } from "@/components/ui/page";
import { type RadioCard, RadioCards } from "@/components/ui/radio-cards";
import { Checkbox } from "@/components/ui/toggle";
import { useKept } from "@/components/ui/use-kept";
import {
  type Choices,
  type FormPart,
  firstChoices,
  gapIn,
  inputOf,
  listingsFor,
  proposedBranch,
  summaryOf,
  type Way,
} from "./choices";
import { HowFields } from "./how-fields";
import { ItemFields } from "./item-fields";
import { ProjectFields } from "./project-fields";
import { type Commands, useCommands } from "./use-commands";

/** The refusals that it would lift name it. */
const AGAIN = "Build these tasks again";

const WAYS: RadioCard<Way>[] = [
  {
    value: "apart",
    label: "Each on its own branch",
    hint: "For changes that have nothing to do with each other.",
    icon: GitBranch,
  },
  {
    value: "together",
    label: "Together",
    hint: "The results are joined, tested as a whole and applied once.",
    icon: GitMerge,
  },
  {
    value: "project",
    label: "Across repositories",
    hint: "One feature in several, such as an API and its client.",
    icon: Boxes,
  },
];

function CommandFields({
  commands,
  approval,
}: {
  commands: Commands;
  approval: Ref<HTMLButtonElement>;
}): ReactNode {
  const { list, faults, isLoading, isApproved, isVouched, vouch } = commands;
  const isUngated = !list.some(({ kind }) => kind === "gate" || kind === "task-gate");
  return (
    <Section title="Commands that will run">
      {faults.map((refusal) => (
        <RefusalPanel key={refusal.message} refusal={refusal} />
      ))}
      <CommandList commands={list} />
      {!isApproved && <CommandApproval ref={approval} checked={isVouched} onChange={vouch} />}
      {isUngated && !isLoading && faults.length === 0 && (
        <UngatedNotice title="These runs are ungated" />
      )}
    </Section>
  );
}

export function BatchForm(given: Omit<FormPart, "choices" | "choose">): ReactNode {
  const { workspace, settings, isConnected } = given;
  const router = useRouter();
  const [kept, keep] = useKept<Choices>(["new-batch", workspace], { thisTab: true });
  const choices = { ...firstChoices(settings, isConnected), ...kept };
  const choose = (change: Partial<Choices>): void => keep({ ...choices, ...change });
  const part: FormPart = { ...given, choices, choose };
  const branches = useOperation("workspace-branches", {}, { workspace }).data ?? [];
  const into =
    choices.into ??
    proposedBranch(
      choices,
      branches.map(({ name }) => name),
    );
  const listings = listingsFor(choices);
  const commands = useCommands(workspace, listings);
  const start = useAction("start-batch", { workspace, onSuccess: () => keep(null) });
  const refusal = (commands.error ?? start.error)?.refusal;
  const busy = commands.isApproving || start.isPending || start.isSuccess;
  const obstacle = commands.faults[0]?.message.split("\n", 1)[0] ?? gapIn(choices);
  const approval = useRef<HTMLButtonElement>(null);
  const outlook = commands.isVouched ? summaryOf(choices) : <ApprovalLink to={approval} />;

  function submit(event: FormEvent): void {
    event.preventDefault();
    const onSuccess = ({ id }: { id: string }): void => router.push(urls.batch(workspace, id));
    commands.approve(() => start.mutate(inputOf(choices, into), { onSuccess }));
  }

  return (
    <form onSubmit={submit} className="flex min-h-0 flex-1 flex-col">
      <PageBody narrow>
        <fieldset disabled={busy} className="flex min-w-0 flex-col gap-8">
          <Section title="Delivery">
            <RadioCards
              label="Delivery"
              cards={WAYS}
              value={choices.way}
              onChange={(way) => choose({ way })}
            />
          </Section>
          {choices.way === "project" ? <ProjectFields {...part} /> : <ItemFields {...part} />}
          <HowFields {...part} into={into} />
          {listings.length > 0 && <CommandFields commands={commands} approval={approval} />}
        </fieldset>
      </PageBody>
      <div className="shrink-0 border-t">
        <div className="mx-auto flex max-w-3xl flex-col gap-3 px-4 py-3 md:px-8">
          <StartRefusal
            refusal={refusal}
            busy={busy}
            allowRedBase={choices.allowRedBase}
            onAllow={(allowRedBase) => choose({ allowRedBase })}
          />
          {(refusal?.hint.includes(AGAIN) || choices.again) && (
            <Checkbox
              label={AGAIN}
              hint="New runs, which are paid for like the first."
              disabled={busy}
              checked={choices.again ?? false}
              onChange={(again) => choose({ again })}
            />
          )}
          <div className="flex items-center gap-2">
            <p role="status" className="wrap-anywhere line-clamp-2 flex-1 text-muted text-xs">
              {busy ? (start.progress ?? "Starting…") : (obstacle ?? outlook)}
            </p>
            <StartButton
              start={start}
              busy={busy}
              disabled={obstacle !== null || !commands.isVouched || commands.isLoading}
            >
              Start batch
            </StartButton>
          </div>
        </div>
      </div>
    </form>
  );
}
