import { addOwnWork } from "@/lib/run/attempts/reducers";
import type { Draft, Reducers } from "@/lib/run/draft";
import type { ReviewEvent } from "@/lib/run/events";
import { workWhere } from "@/lib/run/queries";
import type { Finding, FindingId, RaisedFinding, Remark } from "@/lib/run/state";
import { CODE_REVIEW, LIVE_TEST } from "./checks";

function newFinding(raised: RaisedFinding, held: boolean, raisedAt: number): Finding {
  return {
    ...raised,
    state: "open",
    note: null,
    evidence: null,
    held,
    submitted: !held,
    awaitsFixer: false,
    remarks: [],
    raisedAt,
  };
}

function remark(draft: Draft, id: FindingId, entry: Remark): void {
  draft.finding(id, { remarks: [...(draft.run.findings.get(id)?.remarks ?? []), entry] });
}

/** A verdict, or a person's word, makes an ordinary finding of one that was unjudged. */
function endDoubt(draft: Draft, id: FindingId): void {
  if (draft.run.findings.get(id)?.unjudged) draft.finding(id, { unjudged: false });
}

export const reviewReducers: Reducers<ReviewEvent> = {
  "review-requested"({ run }) {
    run.reviewRequested = true;
    run.fixPassesSpent = 0;
  },
  "review-finished"({ run }) {
    run.reviewRequested = false;
  },
  "round-opened"({ run }, { commit, surveys = false, at }) {
    run.approval = null;
    run.rounds = [
      ...run.rounds,
      {
        number: run.rounds.length + 1,
        commit,
        covers: commit,
        gate: null,
        gateVerdict: null,
        checks: {},
        cases: [],
        nothingToRun: false,
        couldNotRun: null,
        commands: null,
        awaitsSurvey: surveys,
        proof: null,
        superseded: false,
        startedAt: at,
      },
    ];
  },
  "tests-surveyed"(draft, { survey }) {
    draft.round({ awaitsSurvey: false, proof: { ...survey, gates: {}, outcomes: {} } });
  },
  "trial-ended"(draft, { trial, outcome }) {
    const proof = draft.run.rounds.at(-1)?.proof;
    if (proof)
      draft.round({ proof: { ...proof, outcomes: { ...proof.outcomes, [trial]: outcome } } });
  },
  "round-gated"(draft, { verdict }) {
    draft.round({ gateVerdict: verdict });
  },
  "review-assigned"(draft, { work, kind, check, findings, title: own, reviewer }) {
    const { rounds, tip } = draft.run;
    const builtIn = kind === "review" ? CODE_REVIEW : LIVE_TEST;
    const title = `${own ?? builtIn.title} ${rounds.length}`;
    addOwnWork(draft, { id: work, kind, title }, { subject: tip, findings });
    if (reviewer !== undefined) draft.work(work, { reviewer });
    draft.round({ checks: { ...rounds.at(-1)?.checks, [check ?? builtIn.id]: work } });
  },
  "cases-reported"(draft, { cases, nothingToRun, couldNotRun = null, commands = null }) {
    draft.round({ cases, nothingToRun, couldNotRun, commands });
  },
  "finding-raised"(draft, { finding, held, at }) {
    draft.put("findings", finding.id, newFinding(finding, held, at));
  },
  "comment-edited"(draft, { finding, at }) {
    draft.put("findings", finding.id, newFinding(finding, true, at));
  },
  "finding-revised"(draft, { finding, change }) {
    draft.finding(finding, change);
  },
  "finding-judged"(draft, { finding, fixed, evidence, at }) {
    endDoubt(draft, finding);
    // What a person closed, only they reopen.
    if (draft.run.findings.get(finding)?.state === "resolved") draft.finding(finding, { evidence });
    else draft.finding(finding, { state: fixed ? "fixed" : "open", evidence, held: false });
    remark(draft, finding, { kind: fixed ? "fixed" : "not-fixed", text: evidence, at });
  },
  "finding-noted"(draft, { finding, note, unchanged, at }) {
    draft.finding(finding, { note });
    remark(draft, finding, { kind: "note", text: note, at, ...(unchanged && { unchanged }) });
  },
  "finding-held"(draft, { finding }) {
    draft.finding(finding, { held: true });
  },
  "finding-resolved"(draft, { finding, asksApproval, at }) {
    endDoubt(draft, finding);
    if (asksApproval) draft.run.awaitsApproval = true;
    draft.finding(finding, { state: "resolved", held: false, awaitsFixer: false });
    remark(draft, finding, { kind: "resolved", text: "", at });
  },
  "finding-reopened"(draft, { finding: id, reply = "", at }) {
    const finding = draft.run.findings.get(id);
    const wasOpen = finding?.state === "open" && !finding.unjudged;
    endDoubt(draft, id);
    if (!wasOpen) draft.finding(id, { state: "open", held: finding?.severity !== "minor" });
    remark(draft, id, { kind: wasOpen ? "reply" : "reopened", text: reply, at });
  },
  "changes-requested"(draft, event) {
    const { run } = draft;
    const { findings, commit, at } = event;
    const awaitsFixer = event.awaitsFixer ?? commit !== undefined;
    for (const id of findings) {
      const remarksSent = run.findings.get(id)?.remarks.length;
      draft.finding(id, { held: false, submitted: true, awaitsFixer, remarksSent });
    }
    run.fixPassesSpent = 0;
    run.approval = null;
    run.reviewRequested = run.policy.reviews === "on-request";
    if (commit) {
      run.humanReviews = [...run.humanReviews, { verdict: "changes-requested", commit, at }];
    }
  },
  "fix-assigned"(draft, { work, findings }) {
    const pass = workWhere(draft.run, ({ kind }) => kind === "fix").length + 1;
    addOwnWork(draft, { id: work, kind: "fix", title: `Fix pass ${pass}` }, { findings });
    for (const id of findings) draft.finding(id, { awaitsFixer: false });
    draft.run.fixPassesSpent += 1;
  },
  approved({ run }, { commit, overrode, at }) {
    run.approval = { commit, overrode, at };
    run.awaitsApproval = false;
    run.humanReviews = [...run.humanReviews, { verdict: "approved", commit, at }];
  },
  "run-dropped"({ run }) {
    run.dropped = true;
    run.approval = null;
  },
};
