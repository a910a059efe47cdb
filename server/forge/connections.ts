import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { parse } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { type Connection, FORGE_KINDS } from "@/lib/forge/forge";
import { Refused } from "@/lib/refusal";
import { tokenFolder } from "@/server/paths";
import { withLock } from "@/server/store/lock";

/** A connection with its token. It never leaves `server/`. */
export interface Credential {
  connection: Connection;
  token: string;
}

const FORMAT = 1;

const storedFile = z.object({
  format: z.literal(FORMAT),
  forges: z.array(
    z.object({
      token: z.string(),
      connection: z.object({
        kind: z.enum(FORGE_KINDS),
        host: z.string(),
        webUrl: z.url(),
        apiUrl: z.url(),
        account: z.object({
          login: z.string(),
          name: z.string().nullable(),
          scopes: z.array(z.string()).nullable(),
          expiresAt: z.string().nullable(),
        }),
      }),
    }),
  ),
});

function credentialsFile(): string {
  return path.join(tokenFolder("credentials"), "forges.json");
}

export function listCredentials(): Credential[] {
  const file = credentialsFile();
  if (!existsSync(file)) return [];
  // JSON.parse would quote the text around a fault, and that text may be a token.
  const stored = storedFile.safeParse(parse(readFileSync(file, "utf8")));
  if (stored.success) return stored.data.forges;
  throw new Refused(
    "bad-credentials-file",
    `${file} is damaged, or was written by a newer Weft.`,
    "Upgrade Weft, or delete the file and connect again.",
  );
}

export function listConnections(): Connection[] {
  return listCredentials().map(({ connection }) => connection);
}

export function credentialFor(host: string): Credential {
  const found = listCredentials().find(({ connection }) => connection.host === host);
  if (found) return found;
  throw new Refused(
    "not-connected",
    `Weft is not connected to ${host}.`,
    "Connect it in Settings, or with `weft forge connect`.",
  );
}

/** The tokens, for whoever redacts output. */
export function forgeSecrets(): string[] {
  try {
    return listCredentials().map(({ token }) => token);
  } catch {
    // A damaged file is reported where a forge is needed, and must not stop a run that needs none.
    return [];
  }
}

async function replace(host: string, replacement: Credential[]): Promise<void> {
  const file = credentialsFile();
  const folder = path.dirname(file);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  await withLock(path.join(folder, "forges.lock"), async () => {
    const others = listCredentials().filter(({ connection }) => connection.host !== host);
    const text = JSON.stringify({ format: FORMAT, forges: [...others, ...replacement] }, null, 2);
    await writeFileAtomic(file, `${text}\n`, { mode: 0o600 });
  });
}

export function saveCredential(credential: Credential): Promise<void> {
  return replace(credential.connection.host, [credential]);
}

export function deleteCredential(host: string): Promise<void> {
  return replace(host, []);
}
