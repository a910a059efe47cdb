import type { ReactNode } from "react";
import { Checkbox } from "@/components/ui/toggle";
import type { Settings } from "@/lib/config/settings";
import { plannedChecks } from "@/lib/run/review/checks";
import { checkText } from "@/lib/view/reviewers";

/** Who will look at the result. The reviewers of weft.json can be left out of this run. */
export function ReviewerFields({
  settings,
  leftOut,
  onChange,
}: {
  settings: Settings;
  leftOut: readonly string[];
  onChange(leftOut: string[]): void;
}): ReactNode {
  if (settings.reviewers.length === 0 && settings.fileReviewers === null) {
    return (
      <p className="text-faint text-xs">
        A reviewer reads the diff, and a tester tries the result. Add your own, such as one for
        security, under <code>reviewers</code> in weft.json.
      </p>
    );
  }
  return (
    <>
      {plannedChecks(settings).map((check) => {
        const id = settings.reviewers.find((each) => each === check.own)?.id;
        return (
          <Checkbox
            key={check.id}
            label={check.title}
            hint={checkText(check)}
            checked={id === undefined || !leftOut.includes(id)}
            disabled={id === undefined}
            onChange={(on) =>
              onChange(on || !id ? leftOut.filter((each) => each !== id) : [...leftOut, id])
            }
          />
        );
      })}
    </>
  );
}
