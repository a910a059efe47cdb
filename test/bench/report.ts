import { readFileSync, writeFileSync } from "node:fs";
import { chartOf } from "./chart";

const FIGURES = "test/bench/figures.json";
const CHART = "docs/images/performance.svg";
const ROWS_FOR_USERS = /^(wall|scale|output|screen|opening|idle|workers|install-npm|sandbox)/;
const TABLE = /(<!-- figures -->\n).*(<!-- end of figures -->)/s;

function lineOf({ measure, baseline = "", value, unit, target, detail = "", load }) {
  const shown = value.toFixed({ "×": 2, "%": 1 }[unit] ?? 0) + unit;
  const result = value > target ? `**${shown}, missed**` : shown;
  const cells = [measure, baseline, target ? target + unit : "", result, detail, load.toFixed(1)];
  return `| ${cells.join(" | ")} |`;
}

export function tableOf(figures) {
  const head = "| Measure | Baseline | At most | Measured | Medians | Load |";
  return [head, "|---|---|--:|--:|---|--:|", ...figures.map(lineOf)].join("\n");
}

function rewriteTable(page: string, figures: object[]) {
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(
      TABLE,
      (_, start, end) => `${start}${tableOf(figures)}\n${end}`,
    ),
  );
}

/** Replaces one row's figures, and draws the pages' tables and the chart from all rows' latest. */
export function publish(name: string, figures: object[]) {
  const rows = { ...JSON.parse(readFileSync(FIGURES, "utf8")), [name]: figures };
  writeFileSync(FIGURES, `${JSON.stringify(rows, null, 2)}\n`);
  const figuresFor = (users: boolean) =>
    Object.keys(rows).flatMap((row) => (ROWS_FOR_USERS.test(row) === users ? rows[row] : []));
  rewriteTable("docs/performance.md", figuresFor(true));
  rewriteTable("docs/benchmarks.md", figuresFor(false));
  writeFileSync(CHART, chartOf(Object.values(rows).flat()));
}
