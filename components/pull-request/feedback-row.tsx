import type { ReactNode } from "react";

/** One comment or failed check in a list. */
export function FeedbackRow({
  title,
  file,
  line,
  aside,
  children,
}: {
  title: ReactNode;
  file?: string | null;
  line?: number | null;
  aside: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="flex flex-wrap items-baseline gap-x-3 gap-y-1.5 px-4 py-2.5">
      <div className="wrap-anywhere min-w-0 flex-1 basis-48">
        <p className="font-medium">{title}</p>
        {file && <p className="font-mono text-faint text-xs">{line ? `${file}:${line}` : file}</p>}
        {children}
      </div>
      <div className="flex shrink-0 items-baseline gap-2">{aside}</div>
    </li>
  );
}
