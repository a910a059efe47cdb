import type { TaskId } from "@/lib/plan/plan";
import type { Run } from "@/lib/run/state";
import type { JointFeature } from "./types";

export function featureOfTask(run: Run, id: TaskId): JointFeature | undefined {
  return run.origin.joint?.features.find(({ tasks }) => tasks.includes(id));
}

/** None of its commits was skipped, or is still on its way. */
export function isWhollyJoined(run: Run, { tasks }: JointFeature): boolean {
  return tasks.every((id) => run.work.get(id)?.phase === "done");
}

/** The files that more than one feature changes, each with those features. */
export function sharedFiles(run: Run): { file: string; features: JointFeature[] }[] {
  const changers = new Map<string, JointFeature[]>();
  for (const feature of run.origin.joint?.features ?? []) {
    const wanted = feature.tasks
      .flatMap((id) => run.work.get(id) ?? [])
      .filter(({ phase }) => phase !== "cancelled");
    for (const file of new Set(wanted.flatMap(({ saved }) => saved?.files ?? [])))
      changers.set(file, [...(changers.get(file) ?? []), feature]);
  }
  return [...changers].flatMap(([file, features]) =>
    features.length > 1 ? { file, features } : [],
  );
}
