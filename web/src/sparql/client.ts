// All that the page reads and writes goes through here, to the public /query and /update.

import { parseTerm, type Sparql, type Term } from "./terms";

export const TABLE = "text/tab-separated-values";

/** A row with the columns that are always bound, and those that may not be. */
export type Row<Bound extends string, Optional extends string = never> = Record<Bound, Term> &
  Partial<Record<Optional, Term>>;

/**
 * The URL of an endpoint. It is relative to the page, which a proxy may have moved, and leaves out any
 * password in the page's address.
 */
export const beside = (name: string) => new URL(name, location.origin + location.pathname).href;

export async function send(
  kind: "query" | "update",
  text: Sparql,
  accept: string,
  signal?: AbortSignal,
): Promise<Response> {
  const headers = { "content-type": `application/sparql-${kind}`, accept };
  const response = await fetch(beside(kind), { method: "POST", headers, body: text, signal }).catch(
    (error) => {
      throw signal?.aborted
        ? error
        : new Error("The server does not answer. Check that relweave serve is running.");
    },
  );
  if (response.status === 401)
    throw new Error("The server wants its token. Reload the page, and give it as the password.");
  if (!response.ok)
    throw new Error((await response.text()).trim() || `The server answered ${response.status}.`);
  return response;
}

/** The lines of a TSV result, as its columns and its rows. */
export function parseTable([head = "", ...lines]: string[]) {
  const columns = head ? head.split("\t").map((name) => name.slice(1)) : [];
  return {
    columns,
    rows: lines.map((line) => line.split("\t").map((cell) => (cell ? parseTerm(cell) : undefined))),
  };
}

export async function select<Bound extends string, Optional extends string = never>(
  query: Sparql,
  signal?: AbortSignal,
): Promise<Row<Bound, Optional>[]> {
  const text = await (await send("query", query, TABLE, signal)).text();
  const { columns, rows } = parseTable(text.split("\n").slice(0, -1));
  return rows.map(
    (row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])) as Row<Bound, Optional>,
  );
}

export async function update(text: Sparql): Promise<void> {
  await send("update", text, "*/*");
}
