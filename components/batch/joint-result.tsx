import { FileDiff } from "lucide-react";
import type { ReactNode } from "react";
import { StateIcon } from "@/components/graph/node-look";
import { urls } from "@/components/shell/urls";
import { LinkButton } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/page";
import { Ticked } from "@/components/ui/ticked";
import { needsSomeone } from "@/lib/batch/report";
import { inBrowserWords } from "@/lib/view/browser-words";
import { repositoryFaces } from "@/lib/view/graph-item";
import { useBatch } from "./context";
import { PullRequestLink } from "./item-rows";
import { lookOfItem } from "./look";

function Repositories(): ReactNode {
  const repositories = repositoryFaces(useBatch().batch);
  const proposed = repositories.filter(({ item }) => item?.pullRequest);
  return (
    <Section
      title="Repositories"
      description={proposed.length > 1 && "Merge the pull requests in this order."}
    >
      <Card>
        <ol className="divide-y">
          {repositories.map((repository) => {
            const { name, path, state, detail, item } = repository;
            const place = proposed.indexOf(repository) + 1;
            return (
              <li key={name} className="flex items-center gap-3 px-4 py-2.5">
                <StateIcon state={state} className="mt-0.5 self-start" />
                <div className="min-w-0 flex-1">
                  <p title={path} className="truncate font-medium">
                    {proposed.length > 1 && place > 0 && `${place}. `}
                    {name}
                  </p>
                  <p className="wrap-anywhere text-muted text-xs">{detail}</p>
                </div>
                {item && <PullRequestLink {...item} />}
              </li>
            );
          })}
        </ol>
      </Card>
    </Section>
  );
}

/** What became of the items as a whole, in a batch that joins them. */
export function JointResult(): ReactNode {
  const { batch, workspaceOf } = useBatch();
  const { joint, project } = batch;
  if (!joint) return null;
  const { run, gaps } = joint;
  // What it needs is listed with the other needs.
  const isShownAbove = needsSomeone(joint);
  return (
    <>
      {!isShownAbove && (
        <Section title="Joint result">
          <Card className="flex gap-3 px-4 py-3">
            <StateIcon state={lookOfItem(joint)} className="mt-0.5" />
            <div className="flex min-w-0 flex-1 flex-wrap items-start gap-x-4 gap-y-2">
              <p className="wrap-anywhere flex-1 basis-60">
                <Ticked text={inBrowserWords(joint.message)} />
              </p>
              <div className="flex items-center gap-3 empty:hidden">
                {run && (
                  <LinkButton
                    size="sm"
                    icon={FileDiff}
                    href={urls.run(workspaceOf(joint.repository), run, { tab: "review" })}
                  >
                    See the diff
                  </LinkButton>
                )}
                <PullRequestLink {...joint} />
              </div>
            </div>
          </Card>
        </Section>
      )}
      {project && <Repositories />}
      {gaps.length > 0 && (
        <Section title="Left out">
          <Card>
            <ul className="divide-y">
              {gaps.map(({ number, title, why }) => (
                <li key={number} className="wrap-anywhere px-4 py-2.5">
                  <p className="font-medium">{title}</p>
                  <p className="line-clamp-3 text-muted text-xs">
                    <Ticked text={inBrowserWords(why)} />
                  </p>
                </li>
              ))}
            </ul>
          </Card>
        </Section>
      )}
    </>
  );
}
