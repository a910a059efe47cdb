import { Bell, BellOff } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { urls } from "@/components/shell/urls";
import { IconButton } from "@/components/ui/button";
import { toast } from "@/components/ui/toast";
import { inBrowserWords } from "@/lib/view/browser-words";
import { urlOfNeed } from "./needs-you";
import type { ListedRun } from "./use-overview";

const KEY = "weft.notifications";

function isSupported(): boolean {
  return "Notification" in window;
}

function isOn(): boolean {
  return (
    isSupported() && Notification.permission === "granted" && localStorage.getItem(KEY) === "on"
  );
}

interface News {
  tag: string;
  text: string;
  href: string;
}

/** What is worth telling about a run: each need, and its end. */
function newsOf(run: ListedRun): News[] {
  // Not by its workspace, whose id changes when the repository is added.
  const tagged = (key: string): string => `${run.id}/${key}`;
  const news = run.needs.map((need) => ({
    tag: tagged(need.key),
    text: need.kind === "answer" ? need.message : inBrowserWords(need.message),
    href: urlOfNeed(run, need),
  }));
  if (run.state !== "done") return news;
  const href = urls.run(run.workspace, run.id);
  return [...news, { tag: tagged(`${run.tasksDone} ${run.message}`), text: run.message, href }];
}

/** Tells the user, while they look elsewhere, when a run ends or comes to need them. */
export function useNotifications(runs: readonly ListedRun[] | undefined): void {
  const router = useRouter();
  const told = useRef<Set<string>>(null);
  const [openedAt] = useState(Date.now);
  useEffect(() => {
    if (!runs) return;
    const before = told.current;
    told.current = new Set(runs.flatMap(newsOf).map(({ tag }) => tag));
    if (!before || !isOn() || document.hasFocus()) return;
    for (const run of runs) {
      // A repository that comes to Home brings its old runs along, and they are no news.
      if (run.updatedAt < openedAt && run.state !== "interrupted") continue;
      const [first, ...others] = newsOf(run).filter(({ tag }) => !before.has(tag));
      if (!first) continue;
      // The tag makes several open tabs show one notification.
      const notification = new Notification(`${run.title} · ${run.workspaceName}`, {
        body: others.length > 0 ? `${first.text}\nAnd ${others.length} more.` : first.text,
        tag: first.tag,
        icon: "/icon.svg",
      });
      notification.onclick = () => {
        window.focus();
        router.push(first.href);
      };
    }
  }, [runs, router, openedAt]);
}

export function NotificationsButton(): ReactNode {
  const [on, setOn] = useState(isOn);
  if (!isSupported()) return null;

  async function toggle(): Promise<void> {
    if (!on && (await Notification.requestPermission()) !== "granted") {
      toast("The browser blocks notifications from Weft.", {
        tone: "warning",
        detail: "Allow them in its settings for this site.",
      });
      return;
    }
    localStorage.setItem(KEY, on ? "off" : "on");
    setOn(!on);
    if (!on)
      toast("Notifications are on.", {
        detail: "Keep a tab open to hear when a run ends or needs you.",
      });
  }

  return (
    <IconButton
      label={on ? "Turn notifications off" : "Turn notifications on"}
      icon={on ? Bell : BellOff}
      onClick={toggle}
    />
  );
}
