// Loads mentions and reasoning paths. Provenance does not hold them, so `rw:extract` works them out on
// request.

import { select } from "../sparql/client";
import { literal, numberOf, rw, type Sparql, sparql, type Term, type Triple, textOf } from "../sparql/terms";
import { learn } from "./names";
import type { Span, Text } from "./texts";

export type Mention = Span & { entity: Term; quote: string };
/** One window of a reasoning path. A path across two has a side and a bridge. */
export type PathPart = Span & { path: number; document: Term; side?: "head" | "tail"; bridge?: Term };

/** The server's limit on `rw:text`. */
export const MOST_TEXT_BYTES = 64 * 1024;
export const bytesOf = (text: string) => new TextEncoder().encode(text).length;

const MOST_REMEMBERED = 100;
const remembered = new Map<string, Mention[]>();

export function forgetMentions() {
  remembered.clear();
}

/**
 * Runs one task at a time, and drops those whose view has gone. The server finishes a request that
 * nobody waits for, so without this a held-down key would start a read of the store for each fact.
 */
function lane() {
  let last: Promise<unknown> = Promise.resolve();
  return <T>(signal: AbortSignal, task: () => Promise<T>): Promise<T> => {
    const result = last.then(() => (signal.aborted ? Promise.reject(signal.reason) : task()));
    last = result.catch(() => undefined);
    return result;
  };
}

const mentionLane = lane();
const pathLane = lane();

export async function mentionsIn(source: Sparql, signal?: AbortSignal): Promise<Mention[]> {
  const rows = await select<"entity" | "start" | "end" | "quote">(
    sparql`SELECT * { SERVICE rw:extract { [] ${source} ; rw:mention ?entity ; rw:start ?start ; rw:end ?end ; rw:quote ?quote } }`,
    signal,
  );
  return rows.map(({ entity, start, end, quote }) => ({
    entity,
    start: numberOf(start),
    end: numberOf(end),
    quote: textOf(quote),
  }));
}

export function loadMentions(document: Term, text: Text, signal: AbortSignal): Promise<Mention[]> {
  return mentionLane(signal, async () => {
    const key = document + text.whole;
    let mentions = remembered.get(key);
    mentions ??= (await mentionsIn(sparql`rw:document ${document}`)).filter((mention) => text.has(mention));
    // The server cannot find a text that only a job's selection leads to, so the text itself is sent.
    if (mentions.length === 0 && bytesOf(text.whole) <= MOST_TEXT_BYTES) {
      mentions = await mentionsIn(sparql`rw:document ${document} ; rw:text ${literal(text.whole)}`);
    }
    if (remembered.size >= MOST_REMEMBERED) remembered.clear();
    remembered.set(key, mentions);
    return mentions;
  });
}

/** A store that is too large to plan within the time limit is not asked again for every fact. */
let pathFailure: unknown;

export function forgetPathFailure() {
  pathFailure = undefined;
}

export function loadPaths({ s, o }: Triple, signal: AbortSignal): Promise<PathPart[]> {
  return pathLane(signal, async () => {
    if (pathFailure) throw pathFailure;
    // Mentions go first: they matter more, and planning the paths of a large store takes all cores for a
    // while.
    await mentionLane(signal, async () => undefined);
    const rows = await select<
      "path" | "document" | "start" | "end",
      "side" | "bridge"
    >(sparql`SELECT * { SERVICE rw:extract {
      [] rw:head ${s} ; rw:tail ${o} ; rw:path ?path ; rw:side ?side ; rw:bridge ?bridge ;
         rw:document ?document ; rw:start ?start ; rw:end ?end } }`).catch((error) => {
      pathFailure = error;
      throw error;
    });
    await learn(rows.flatMap(({ document, bridge }) => [document, bridge]));
    return rows.map(({ path, document, start, end, side, bridge }) => ({
      path: numberOf(path),
      document,
      start: numberOf(start),
      end: numberOf(end),
      side: side && (side === rw("head") ? "head" : "tail"),
      bridge,
    }));
  });
}
