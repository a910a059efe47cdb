import { DOCUMENT_TOO_BIG } from "../limits";
import { type Document, documentOf } from "../markdown/document";
import type { PlanFormat, PlanSelection } from "../plan";
import { type PlanSource, type Reading, unreadable } from "../reading";
import { readBacklog } from "./backlog";
import { readBeads } from "./beads";
import { readChecklist } from "./checklist";
import { markdownFormat } from "./detect";
import { readHeadings } from "./headings";
import { readKiro } from "./kiro";
import { readRalph } from "./ralph";
import { readRuah } from "./ruah";
import { readSpecKit } from "./spec-kit";
import { readTaskMaster } from "./taskmaster";
import { readWeft } from "./weft";

type Importer = (source: PlanSource) => Reading;

const MARKDOWN_READERS = {
  "spec-kit": readSpecKit,
  kiro: readKiro,
  headings: readHeadings,
  checklist: readChecklist,
};

function fromMarkdown(read: (document: Document, selection: PlanSelection) => Reading): Importer {
  return ({ path, files, selection }) => {
    const file = files[0] ?? { path, text: "" };
    const document = documentOf(file);
    return document ? read(document, selection) : unreadable(file.path, null, DOCUMENT_TOO_BIG);
  };
}

/** OpenSpec's template numbers its boxes as Kiro does, but the tool takes any task list. */
function readOpenSpec(document: Document, selection: PlanSelection): Reading {
  return MARKDOWN_READERS[markdownFormat(document) ?? "checklist"](document, selection);
}

export const IMPORTERS: Record<PlanFormat, Importer> = {
  weft: readWeft,
  taskmaster: readTaskMaster,
  "spec-kit": fromMarkdown(readSpecKit),
  kiro: fromMarkdown(readKiro),
  beads: readBeads,
  backlog: readBacklog,
  ruah: readRuah,
  openspec: fromMarkdown(readOpenSpec),
  ralph: readRalph,
  headings: fromMarkdown(readHeadings),
  checklist: fromMarkdown(readChecklist),
};
