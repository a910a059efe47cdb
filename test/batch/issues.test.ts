import { test } from "vitest";
import { aNightOfIssues } from "./night";

test("labelled issues end as the right pull requests, through a kill of the batch and its runs", () =>
  aNightOfIssues("github", 4, 3));
