import clsx from "clsx";
import { ImageOff } from "lucide-react";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { isWebUrl } from "@/lib/web-url";
import "./markdown.css";

function WebLink({ href, children }: { href?: unknown; children?: ReactNode }): ReactNode {
  if (typeof href !== "string" || !isWebUrl(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

const INLINE = ["strong", "em", "del", "code", "li"];
const INLINE_COMPONENTS: Components = { li: ({ children }) => <>• {children}</> };

const COMPONENTS: Components = {
  a: WebLink,
  // Loading an image would tell its server that the text was read, and whatever its URL holds.
  img: ({ src, alt }) => (
    <span className="text-muted">
      <ImageOff aria-hidden className="mr-1 inline size-3.5 align-[-2px]" />
      <WebLink href={src}>{alt || "Image"}</WebLink>
    </span>
  ),
  input: ({ checked }) => (
    <input type="checkbox" disabled checked={checked} aria-label={checked ? "Done" : "Not done"} />
  ),
};

/**
 * The one renderer for Markdown from agents, repositories and forges. HTML shows as text, only
 * http(s) links are links, and no image is loaded. It takes the font size of its parent.
 */
export const Markdown = memo(function Markdown({
  text,
  className,
}: {
  text: string;
  className?: string;
}): ReactNode {
  return (
    <div className={clsx("markdown", className)}>
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});

/** Markdown inside a line or a link. It keeps emphasis and code, and of the rest only the words. */
export function InlineMarkdown({ text }: { text: string }): ReactNode {
  return (
    <span className="[&_code]:text-[0.92em] [&_strong]:font-semibold">
      <ReactMarkdown
        remarkPlugins={[remarkGfm]}
        components={INLINE_COMPONENTS}
        allowedElements={INLINE}
        unwrapDisallowed
      >
        {text}
      </ReactMarkdown>
    </span>
  );
}
