import { CANDIDATE_PROMISES } from "./candidate-histories";

/** What every history must keep to. Each is the name of a test. */
export const PROMISES = {
  ...CANDIDATE_PROMISES,
  applied:
    "apply moves a target only to a commit that passed the run's own gate, unless a person waived it or set none",
  judged: "no agent that Weft started changes what judges a run",
  planned:
    "no task begins before its plan is accepted, and a planner's plan never sets what checks a task",
  approval: "an approval covers only the findings that it overrode",
  safe: "following `next` never approves over a red gate",
  blocked:
    "work that does not move has a blocker, and a job that hangs holds back only its own place",
  starts: "a task starts only after all its dependencies landed, from a commit that holds them",
  gated: "every commit that Weft puts on the run's branch passed the gate as that exact tree",
  once: "a task lands once, and git is the truth",
  superseded: "a result from a superseded attempt changes nothing",
  nonsense: "a reviewer or tester that crashed or answered nonsense has not passed the change",
  own: "a reviewer judges its own findings, and none of them blocks below its blocking level",
  message:
    "a commit lands only with a message that passed the check, and a new message costs no attempt and changes no file",
  brought:
    "edits that were brought get an agent only if they fail, conflict or are asked to change",
  contained: "a failure holds back only what depends on it",
  flagged:
    "a weakened test, or an old test that fails, reaches the target only with a finding or a notice",
  proved: "the reviewer starts after the old tests have run, and is given what the proof found",
  tried: "a result that the tester could not run is applied only once a person approves it",
  explained: "a run that is not moving says what it waits for, and the command that moves it",
  alone: "an agent is blamed only for a gate that ran with no other beside it",
  told: "an agent's result counts only once it has had every message sent while it worked, and each once",
  rounds: "an agent is sent to a pull request unasked at most `prRounds` times in its life",
  checks: "a failed check is called fixed only when the forge shows it passing",
  answers: "a thread is answered once, and only when the pull request has the result",
  limits: "no more agents and gates run than the settings allow",
  shown: "what is shown never claims more than happened",
  needed: "what needs a person is listed at once, whatever else is running",
  replay: "folding the log again gives the same run, and deciding twice decides nothing more",
};

export type Check = (name: keyof typeof PROMISES, holds: boolean, about: string) => void;
