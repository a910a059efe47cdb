import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/field";
import { Card } from "@/components/ui/page";
import { Checkbox } from "@/components/ui/toggle";

export interface PickRow<Key> {
  key: Key;
  label: ReactNode;
  /** A control of its own, beside the label. */
  aside?: ReactNode;
}

/** A search box over rows, any of which can be ticked. */
export function PickList<Key extends string | number>({
  label,
  searchLabel,
  placeholder,
  rowsFor,
  whenEmpty,
  picked,
  onChange,
}: {
  label: string;
  searchLabel: string;
  placeholder: string;
  rowsFor(search: string): PickRow<Key>[];
  whenEmpty(search: string): string;
  picked: readonly Key[];
  onChange(picked: Key[]): void;
}): ReactNode {
  const [text, setText] = useState("");
  const rows = rowsFor(text.trim());
  const others = picked.filter((key) => !rows.some((row) => row.key === key));
  const hasAll = rows.length > 0 && others.length + rows.length === picked.length;
  return (
    <div className="flex flex-col gap-1.5">
      <h3 className="font-medium text-xs">{label}</h3>
      <Card className="overflow-hidden">
        <div className="flex gap-2 border-b p-2">
          <Input
            type="search"
            className="touch:h-9"
            aria-label={searchLabel}
            placeholder={placeholder}
            spellCheck={false}
            autoCapitalize="off"
            value={text}
            onChange={(event) => setText(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          />
          <Button
            disabled={rows.length === 0}
            onClick={() => onChange(hasAll ? others : [...others, ...rows.map(({ key }) => key)])}
          >
            {hasAll ? "Pick none" : "Pick all"}
          </Button>
        </div>
        <ul aria-label={label} className="max-h-72 divide-y overflow-y-auto">
          {rows.map(({ key, label, aside }) => (
            <li key={key} className="flex flex-wrap items-center gap-x-3 px-3">
              <div className="min-w-0 flex-1 basis-48 py-2.5">
                <Checkbox
                  label={label}
                  checked={picked.includes(key)}
                  onChange={(on) =>
                    onChange(on ? [...picked, key] : picked.filter((each) => each !== key))
                  }
                />
              </div>
              {aside}
            </li>
          ))}
          {rows.length === 0 && (
            <li className="px-3 py-4 text-center text-muted">{whenEmpty(text.trim())}</li>
          )}
        </ul>
      </Card>
    </div>
  );
}
