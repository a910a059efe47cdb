import { jointOf } from "@/lib/batch/joint";
import type { Built } from "@/lib/batch/project/joint-inputs";
import { projectOf } from "@/lib/batch/project/members";
import type { Item } from "@/lib/batch/state";
import { Refused } from "@/lib/refusal";
import type { Project, ProjectRepository } from "@/lib/run/lockstep/types";
import type { BatchHandle } from "@/server/store/open-batch";
import type { RunHandle } from "@/server/store/open-run";

/** Finds the runs of a project's batch. */
export class ProjectRuns {
  readonly project: Project;

  constructor(private readonly handle: BatchHandle) {
    const project = projectOf(handle.log.read());
    if (!project) throw new Error(`${handle.log.id} is no project.`);
    this.project = project;
  }

  of(item: Item | null): RunHandle {
    const found = this.handle.runs().find(([{ number }]) => number === item?.number);
    if (found) return found[1];
    const message = `The run of "${item?.title}", or its repository, was removed.`;
    throw new Refused("unknown-run", message, "Start the project anew, with --again.");
  }

  get joint(): RunHandle {
    return this.of(jointOf(this.handle.log.read()));
  }

  entry(name: string): ProjectRepository {
    const found = this.project.repositories.find((each) => each.name === name);
    if (!found) throw new Error(`The project has no repository named "${name}".`);
    return found;
  }

  /** The repositories that have a run, in the project's order. */
  built(): Built[] {
    const runs = this.handle.runs();
    return this.project.repositories.flatMap(({ name, path }) => {
      const run = runs.find(([item]) => item.repository === path)?.[1].log.read();
      return run ? { name, run } : [];
    });
  }
}
