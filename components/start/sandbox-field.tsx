import type { ReactNode } from "react";
import { useOperation } from "@/components/api";
import { Field, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Ticked } from "@/components/ui/ticked";
import { SANDBOX_MEANINGS, SANDBOX_MODES, type SandboxMode } from "@/lib/sandbox/mode";

const LABELS: Record<SandboxMode, string> = { guard: "Guard", strict: "Strict", off: "Off" };

const BY_THE_BASE =
  "Strict keeps agents away from your other files and credentials. If setup or the gate fails in it, the run uses guard, which protects only the repository.";

/** With no mode named, a run is strict if its base passes that way. `named` is the config's mode. */
export function SandboxField({
  workspace,
  named,
  value,
  ofDefault = BY_THE_BASE,
  onChange,
}: {
  workspace: string;
  named: SandboxMode | null;
  value: SandboxMode | undefined;
  /** What it means to name no mode. */
  ofDefault?: string;
  onChange(value: SandboxMode | undefined): void;
}): ReactNode {
  const machine = useOperation("sandbox", {}, { workspace }).data;
  const mode = value ?? named;
  const why = machine?.why ?? null;
  const isMissing = machine?.sandbox === "unavailable";
  const hint = mode === null ? (why ?? ofDefault) : SANDBOX_MEANINGS[mode];
  return (
    <>
      <Field label="Sandbox" hint={!isMissing && <Ticked text={hint} />}>
        <Select
          value={mode ?? ""}
          onChange={({ target }) => onChange(SANDBOX_MODES.find((each) => each === target.value))}
        >
          {named === null && (
            <option value="">{why ? "None" : "Strict, if your checks pass in it"}</option>
          )}
          {SANDBOX_MODES.map((each) => (
            <option key={each} value={each} disabled={isMissing && each !== "off"}>
              {LABELS[each]}
            </option>
          ))}
        </Select>
      </Field>
      {isMissing && why && (
        <Notice tone="warning" title="Agents cannot be confined">
          <Ticked text={why} />
        </Notice>
      )}
    </>
  );
}
