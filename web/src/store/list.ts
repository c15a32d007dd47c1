// A page of facts and candidates in the order of their confidence.
//
// The store has no ordered index, and sorting all facts takes seconds. But confidences have three
// places, so it can look up one value after the other and stop when the page is full. Where a
// filter lets few facts pass, that would read most of the store, so those few are fetched and sorted.

import { distinctBy } from "../collections";
import { select } from "../sparql/client";
import { BACKS, inFacts, provenance, provided, review } from "../sparql/patterns";
import { keyOf, literal, numberOf, type Sparql, sparql, type Triple, XSD } from "../sparql/terms";
import { type Condition, type Filter, onSupport, onTriple } from "./conditions";
import { learn, modelRelations } from "./names";

const PAGE_SIZE = 50;
/** Up to this many facts are fetched whole. */
const FEW = 3000;
/** With several filters, the facts that pass the narrowest are tested against the others if they are no more than this. */
const SIFTED = 20_000;

/** A row of the list. A rejected fact has no provenance, and so no confidence. */
export type Listed = Triple & { confidence?: number; known?: boolean };
/** A page starts at a confidence in thousandths, after `skip` facts that have just that one. */
export type Cursor = { from?: number; skip: number };
export type Page = {
  facts: Listed[];
  more: boolean /** Where all were fetched. */;
  place?: { first: number; total: number };
};

const TRIPLE = [
  sparql`?statement rdf:subject ?s`,
  sparql`?statement rdf:predicate ?p`,
  sparql`?statement rdf:object ?o`,
];
const thousandths = (fact: Listed) => Math.round((fact.confidence ?? 0) * 1000);

/** Binds the triple of a `?statement`, and keeps it only if `?confidence` is the highest of its supports. */
const DESCRIBED = sparql`
  ${provided(sparql`NOT EXISTS { ${provenance(sparql`?other ${BACKS} ?statement`, sparql`?other rw:confidence ?higher`)} FILTER(?higher > ?confidence) }`)}
  ${provenance(...TRIPLE)}
  BIND(EXISTS { ${provenance(sparql`?other ${BACKS} ?statement`, sparql`?other rw:known true`)} } AS ?known)`;

async function listed(pattern: Sparql, slice: Sparql, signal?: AbortSignal): Promise<Listed[]> {
  const query = sparql`SELECT DISTINCT ?s ?p ?o ?confidence ?known { ${pattern} ${DESCRIBED} } ${slice}`;
  const rows = await select<"s" | "p" | "o" | "confidence" | "known">(query, signal);
  return rows.map((row) => ({
    ...row,
    confidence: numberOf(row.confidence),
    known: row.known.startsWith('"true'),
  }));
}

async function scan(
  filter: Filter,
  conditions: Condition[],
  cursor: Cursor,
  signal?: AbortSignal,
): Promise<Page> {
  const least = filter.verdict === "accepted" ? 1000 : filter.least;
  const all = Array.from({ length: Math.max(0, filter.most - least + 1) }, (_, index) => least + index);
  if (filter.surestFirst) all.reverse();
  const values = all
    .slice(Math.max(0, all.indexOf(cursor.from ?? -1)))
    .map((value) => literal(`${value / 1000}`, `${XSD}decimal`));
  const pattern = sparql`VALUES ?confidence { ${values} }
    ${provenance(sparql`?support rw:confidence ?confidence`, sparql`?support ${BACKS} ?statement`)}
    ${conditions.map(({ test }) => test)}`;
  const facts = await listed(pattern, sparql`OFFSET ${cursor.skip} LIMIT ${PAGE_SIZE + 1}`, signal);
  return { facts: facts.slice(0, PAGE_SIZE), more: facts.length > PAGE_SIZE };
}

function pageOf(facts: Listed[], first: number): Page {
  return {
    facts: facts.slice(first, first + PAGE_SIZE),
    more: facts.length > first + PAGE_SIZE,
    place: { first, total: facts.length },
  };
}

/** Fetches all facts that pass and sorts them here. Gives nothing if they are more than `FEW`. */
async function sorted(
  filter: Filter,
  find: Sparql,
  others: Condition[],
  { from, skip }: Cursor,
  signal?: AbortSignal,
): Promise<Page | undefined> {
  const pattern = sparql`{ SELECT DISTINCT ?statement { ${find} } } ${others.map(({ test }) => test)}
    ${provenance(sparql`?support ${BACKS} ?statement`, sparql`?support rw:confidence ?confidence`)}`;
  const sign = filter.surestFirst ? -1 : 1;
  const all = await listed(pattern, sparql`LIMIT ${FEW + 1}`, signal);
  if (all.length > FEW) return undefined;
  const facts = all
    .filter((fact) => thousandths(fact) >= filter.least && thousandths(fact) <= filter.most)
    .sort((a, b) => sign * (thousandths(a) - thousandths(b)) || (keyOf(a) < keyOf(b) ? -1 : 1));
  const before = from === undefined ? [] : facts.filter((fact) => sign * (thousandths(fact) - from) < 0);
  return pageOf(facts, before.length + skip);
}

async function standing(filter: Filter, cursor: Cursor, signal?: AbortSignal): Promise<Page> {
  const conditions = [...(await onTriple(sparql`rw:provenance`, filter, signal)), ...onSupport(filter)];
  const everything = { test: sparql``, find: provenance(sparql`?support ${BACKS} ?statement`) };
  const most = conditions.filter(({ find }) => find).length > 1 ? SIFTED : FEW;
  const size = async (condition: Condition) => {
    if (!condition.find) return [];
    const query = sparql`SELECT (COUNT(*) AS ?size) { SELECT DISTINCT ?statement { ${condition.find} } LIMIT ${most + 1} }`;
    const rows = await select<"size">(query, signal);
    return rows.map((row) => ({ condition, find: condition.find, size: numberOf(row.size) }));
  };
  const sizes = await Promise.all((most === SIFTED ? conditions : [...conditions, everything]).map(size));
  const [best] = sizes.flat().sort((a, b) => a.size - b.size);
  const others = conditions.filter((condition) => condition !== best?.condition);
  const page =
    best?.find && best.size <= most ? await sorted(filter, best.find, others, cursor, signal) : undefined;
  return page ?? scan(filter, conditions, cursor, signal);
}

/** The latest first. */
async function rejected(filter: Filter, cursor: Cursor, signal?: AbortSignal): Promise<Page> {
  const conditions = await onTriple(sparql`rw:review`, filter, signal);
  const rows = await select<"s" | "p" | "o">(
    sparql`SELECT ?s ?p ?o {
      ${review(sparql`?statement rw:verdict rw:Rejected`)} ${conditions.map(({ test }) => test)} ${review(...TRIPLE)}
      LATERAL { OPTIONAL { GRAPH rw:review { ?statement prov:generatedAtTime ?time } } }
    } ORDER BY DESC(?time) ?s ?p ?o`,
    signal,
  );
  return pageOf(distinctBy(rows, keyOf), cursor.skip);
}

export async function loadPage(filter: Filter, cursor: Cursor, signal?: AbortSignal): Promise<Page> {
  const page = await (filter.verdict === "rejected" ? rejected : standing)(filter, cursor, signal);
  await learn([...page.facts.flatMap(({ s, p, o }) => [s, p, o]), filter.entity, filter.document], signal);
  return page;
}

/** Where the next page starts. Verdicts take facts off the list, so those that are left are counted anew. */
export async function cursorAfter(
  shown: Page,
  filter: Filter,
  cursor: Cursor,
  changed: boolean,
): Promise<Cursor> {
  const keys = new Set(shown.facts.map(keyOf));
  const left = changed
    ? (await loadPage(filter, cursor)).facts.filter((fact) => keys.has(keyOf(fact)))
    : shown.facts;
  const last = shown.facts.at(-1);
  if (last?.confidence === undefined) return { skip: cursor.skip + left.length };
  const from = thousandths(last);
  return {
    from,
    skip: (from === cursor.from ? cursor.skip : 0) + left.filter((fact) => thousandths(fact) === from).length,
  };
}

const written = (pattern: Sparql) =>
  sparql`{ ${inFacts(pattern)} } UNION { GRAPH rw:candidates { ${pattern} } }`;

/** The relations that have a fact or a candidate. */
export async function usedRelations(signal: AbortSignal) {
  const rows = await select<"relation">(
    sparql`SELECT ?relation { VALUES ?relation { ${await modelRelations()} } FILTER EXISTS { ${written(sparql`?s ?relation ?o`)} } }`,
    signal,
  );
  const relations = rows.map((row) => row.relation);
  await learn(relations, signal);
  return relations;
}

export async function hasAnyFact(signal: AbortSignal): Promise<boolean> {
  return (await select(sparql`SELECT ?s { ${written(sparql`?s ?p ?o`)} } LIMIT 1`, signal)).length > 0;
}
