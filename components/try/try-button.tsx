import { Play } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useRun } from "@/components/run/context";
import { Button, IconButton } from "@/components/ui/button";
import { hasResult } from "@/lib/run/queries";
import { useTrying } from "./use-trying";

export function TryButton(): ReactNode {
  return hasResult(useRun().run) && <Begin />;
}

function Begin(): ReactNode {
  const { openTab, driverAlive } = useRun();
  const { status, isLoading, begin } = useTrying();
  if (useSearchParams().get("tab") === "try") return null;
  const label = status?.tryout?.state === "open" ? "Back to trying" : "Try it";
  const onClick = (): void => {
    begin();
    openTab("try");
  };
  const common = { icon: Play, disabled: isLoading, onClick };
  // While the run works, the header also holds Stop and the rising figures.
  if (driverAlive) return <IconButton label={label} variant="secondary" {...common} />;
  return <Button {...common}>{label}</Button>;
}
