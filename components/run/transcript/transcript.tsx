import { ArrowDown, ArrowUp } from "lucide-react";
import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { SkeletonRows } from "@/components/ui/loading";
import { RefusalPanel } from "@/components/ui/notice";
import { transcriptBlocks } from "@/lib/view/transcript-blocks";
import { BlockView } from "./blocks";
import { useLog } from "./use-log";

const NEAR_THE_END = 40;

/** A job's log, which keeps to its end until the reader scrolls up. `children` follow its last line. */
export function Transcript({
  job,
  live,
  children,
}: {
  job: string;
  live: boolean;
  children?: ReactNode;
}): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  const fromEndBeforeLoading = useRef<number | null>(null);
  const [behind, setBehind] = useState(false);
  const { log, refusal, loadEarlier } = useLog(job, live, following);
  const blocks = useMemo(() => transcriptBlocks(log?.entries ?? []), [log]);

  function toEnd(): void {
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }

  useLayoutEffect(() => {
    if (following.current) toEnd();
  }, [log, live, children]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || fromEndBeforeLoading.current === null) return;
    element.scrollTop = element.scrollHeight - fromEndBeforeLoading.current;
    fromEndBeforeLoading.current = null;
  }, [log?.start]);

  function onScroll(): void {
    if (!scroller.current) return;
    const { scrollHeight, scrollTop, clientHeight } = scroller.current;
    following.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
    setBehind(!following.current);
  }

  function showEarlier(): void {
    if (scroller.current)
      fromEndBeforeLoading.current = scroller.current.scrollHeight - scroller.current.scrollTop;
    void loadEarlier();
  }

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <section
        ref={scroller}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        aria-label="Log"
        onScroll={onScroll}
        className="relative flex min-h-0 flex-1 flex-col gap-2 overflow-y-auto p-4 -outline-offset-2 *:shrink-0"
      >
        {log && log.start > 0 && (
          <Button size="sm" icon={ArrowUp} onClick={showEarlier} className="self-center">
            Show earlier
          </Button>
        )}
        {!log && !refusal && <SkeletonRows />}
        {log && blocks.length === 0 && (
          <p className="text-faint">
            {live ? "Nothing has been printed yet." : "Nothing was printed."}
          </p>
        )}
        {blocks.map((block) => (
          <BlockView key={`${block.offset}-${block.type}`} {...block} />
        ))}
        {refusal && <RefusalPanel refusal={refusal} />}
        {log && children}
      </section>
      {behind && (
        <Button size="sm" icon={ArrowDown} onClick={toEnd} className="absolute right-5 bottom-3">
          Latest
        </Button>
      )}
    </div>
  );
}
