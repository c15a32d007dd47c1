// Runs what a person wrote in the editor.

import { parseTable, send, TABLE, update } from "../sparql/client";
import { type Term, verbatim } from "../sparql/terms";
import { forgetSearch } from "../store/conditions";
import { forgetMentions } from "../store/live";
import { forgetNames } from "../store/names";

const MOST_ROWS = 1000;

const TRIPLES = "application/n-triples";
const PROLOGUE = /^(?:\s|#.*|BASE\s*<[^>]*>|PREFIX\s+[^\s:]*:\s*<[^>]*>)*/i;
const UPDATE = /^(?:INSERT|DELETE|WITH|CLEAR|DROP|CREATE|ADD|MOVE|COPY|LOAD)\b/i;

export type Table = { columns: string[]; rows: (Term | undefined)[][]; more: boolean; format: "csv" | "nt" };
/** A table, or an outcome in words. */
export type Outcome = { text: string; seconds: number; result: Table | string };

export const isUpdate = (text: string) => UPDATE.test(text.replace(PROLOGUE, ""));

/** Stops the download once it has `count` whole lines, however large the result is. */
async function firstLines(response: Response, count: number): Promise<string[]> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  let lines = 0;
  while (reader && lines < count) {
    const { value } = await reader.read();
    if (value === undefined) break;
    text += value;
    lines += value.split("\n").length - 1;
  }
  await reader?.cancel();
  return text.replace(/\n$/, "").split("\n", count);
}

async function query(text: string, signal: AbortSignal): Promise<Table | string> {
  const response = await send("query", verbatim(text), `${TABLE}, ${TRIPLES}`, signal);
  const isGraph = response.headers.get("content-type")?.startsWith(TRIPLES);
  const lines = await firstLines(response, MOST_ROWS + 2);
  if (lines[0] === "true" || lines[0] === "false") return lines[0] === "true" ? "Yes" : "No";
  const asRow = (triple: string) => triple.replace(/^(\S+) (\S+) (.*) \.$/s, "$1\t$2\t$3");
  const { columns, rows } = parseTable(
    isGraph ? ["?subject\t?predicate\t?object", ...lines.filter(Boolean).map(asRow)] : lines,
  );
  return {
    columns,
    rows: rows.slice(0, MOST_ROWS),
    more: rows.length > MOST_ROWS,
    format: isGraph ? "nt" : "csv",
  };
}

async function change(text: string): Promise<string> {
  await update(verbatim(text));
  forgetNames();
  forgetSearch();
  forgetMentions();
  return "The update is written";
}

export async function run(text: string, signal: AbortSignal): Promise<Outcome> {
  const started = performance.now();
  const result = await (isUpdate(text) ? change(text) : query(text, signal));
  return { text, result, seconds: (performance.now() - started) / 1000 };
}

/** Runs the query again, for all its rows. */
export async function download(text: string, format: Table["format"]) {
  const response = await send("query", verbatim(text), format === "csv" ? "text/csv" : TRIPLES);
  const address = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href: address, download: `result.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
