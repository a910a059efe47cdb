"use client";

import { BookMarked, Lock, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useOperation } from "@/components/api";
import { ConnectForm } from "@/components/settings/connect-form";
import { EmptyState } from "@/components/ui/empty-state";
import { Select } from "@/components/ui/field";
import { Awaiting, SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { Picker, useSettled } from "@/components/ui/picker";
import type { RemoteRepository } from "@/lib/forge/forge";

function RepositoryRow({ repository }: { repository: RemoteRepository }): ReactNode {
  const Icon = repository.private ? Lock : BookMarked;
  return (
    <>
      <Icon aria-hidden className="size-3.5 shrink-0 text-faint" />
      <span className="max-w-[70%] shrink-0 truncate font-medium">{repository.fullName}</span>
      <span className="min-w-0 flex-1 truncate text-muted text-xs">{repository.description}</span>
      <span
        aria-hidden
        className="invisible in-aria-selected:visible font-medium text-accent text-xs"
      >
        Clone
      </span>
    </>
  );
}

function Search({ hosts, onChoose }: { hosts: string[]; onChoose(url: string): void }): ReactNode {
  const [host, setHost] = useState(hosts.at(-1) ?? "");
  const [text, setText] = useState("");
  const search = useSettled(text.trim());
  const { data, error, isPlaceholderData } = useOperation(
    "forge-repositories",
    { host, search },
    {
      placeholderData(previous, asked) {
        const input = asked?.queryKey[2] as { host: string } | undefined;
        return input?.host === host ? previous : undefined;
      },
      staleTime: 60_000,
    },
  );
  // Until the forge answers, the last answer is narrowed, so that Enter never clones a stranger.
  const isStale = isPlaceholderData || search !== text.trim();
  const shown = (data ?? []).filter(
    ({ fullName }) => !isStale || fullName.toLowerCase().includes(text.trim().toLowerCase()),
  );
  const hostSelect = (
    <Select
      aria-label="Forge"
      value={host}
      onChange={(event) => setHost(event.target.value)}
      className="w-44 shrink-0"
    >
      {hosts.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </Select>
  );
  return (
    <Picker
      label="Search your repositories"
      placeholder={`Search ${host}`}
      text={text}
      onTextChange={setText}
      aside={hosts.length > 1 && hostSelect}
      choices={shown.map((repository) => ({
        key: repository.id,
        content: <RepositoryRow repository={repository} />,
        onChoose: () => onChoose(repository.cloneUrl),
      }))}
    >
      {error && <RefusalPanel refusal={error.refusal} />}
      {!error && shown.length === 0 && (!data || isStale) && (
        <Awaiting who={host} className="p-2" />
      )}
      {data?.length === 0 && !isStale && (
        <EmptyState
          icon={SearchX}
          title={search ? `No repository matches “${search}”` : "No repositories"}
          description="Only those you can push to are listed. Any other can be cloned by its URL."
        />
      )}
    </Picker>
  );
}

/** Searches the connected forges, or connects the first one. */
export function RepositoryPicker({ onChoose }: { onChoose(url: string): void }): ReactNode {
  const { data: forges, error } = useOperation("forges", {});
  if (error) return <RefusalPanel refusal={error.refusal} />;
  if (!forges) return <SkeletonRows />;
  if (forges.length > 0)
    return <Search hosts={forges.map(({ host }) => host)} onChoose={onChoose} />;
  return (
    <>
      <p className="text-muted">Connect GitHub or GitLab to choose from your repositories.</p>
      <ConnectForm />
    </>
  );
}
