import { featureOfTask, sharedFiles } from "@/lib/run/joint/queries";
import { userTasks } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { shortened } from "@/lib/words";
import { fenced } from "./fenced";

const MOST_SHARED_FILES = 300;
const MOST_RIVALS = 10;
const MOST_RIVAL_CHARACTERS = 5000;

/** The other features' landed tasks that changed a file which this work changes too. */
function rivalsOf(run: Run, work: Work): Record<string, string>[] {
  const own = featureOfTask(run, work.id);
  const files = new Set(work.conflicts.length > 0 ? work.conflicts : work.saved?.files);
  const rivals = userTasks(run).flatMap(({ id, task, commit, saved }) => {
    const feature = featureOfTask(run, id);
    if (!feature || feature === own || commit === null) return [];
    if (!saved?.files.some((file) => files.has(file))) return [];
    const content = fenced(shortened(task.content, MOST_RIVAL_CHARACTERS));
    return { id, feature: feature.title, content };
  });
  return rivals.slice(-MOST_RIVALS);
}

/** What the agents of a run that joins features are told of them. */
export function jointView(run: Run, work: Work): Record<string, unknown> {
  const { joint } = run.origin;
  if (!joint) return {};
  const shared = sharedFiles(run).map(({ file, features }) => ({
    file,
    numbers: features.map(({ number }) => number).join(", "),
  }));
  return {
    joint: {
      features: joint.features,
      leftOut: joint.gaps,
      shared: shared.slice(0, MOST_SHARED_FILES),
      moreShared: Math.max(0, shared.length - MOST_SHARED_FILES),
      ownFeature: featureOfTask(run, work.id)?.title,
      others: rivalsOf(run, work),
    },
  };
}
