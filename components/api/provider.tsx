"use client";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { isUnanswered } from "./http";

function createClient(): QueryClient {
  return new QueryClient({
    defaultOptions: {
      // The manager is on this machine, so it answers when the browser is offline too.
      queries: {
        networkMode: "always",
        retry: (failures, error) => failures < 2 && isUnanswered(error),
      },
      mutations: { networkMode: "always" },
    },
  });
}

/** Holds what was fetched, for as long as the user is signed in. */
export function ApiProvider({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
