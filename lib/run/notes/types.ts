import type { TaskId } from "@/lib/plan/plan";

/** Work that an agent saw a need for, and left undone. */
export interface FollowUp {
  title: string;
  content: string;
}

/** What agents told each other and the user, oldest first. A task may be renamed, so each names its attempt. */
export interface Notes {
  decisions: readonly { attempt: string; text: string }[];
  followUps: readonly (FollowUp & { attempt: string; addedAs?: TaskId })[];
}

export type NoteEvent =
  | { type: "notes-left"; attempt: string; decisions: string[]; followUps: FollowUp[] }
  /** `summary` is the whole of it, with what earlier attempts said. */
  | { type: "summary-extended"; work: TaskId; summary: string }
  /** Follow-ups are numbered from 1. */
  | { type: "follow-up-taken"; number: number; task: TaskId };
