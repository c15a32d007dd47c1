// The list of documents, and the facts that came from one.

import { distinctBy, groupBy } from "../collections";
import { type Row, select } from "../sparql/client";
import { anywhere, BACKS, IS_FACT, isAmong, provenance, provided } from "../sparql/patterns";
import {
  keyOf,
  literal,
  numberOf,
  type Sparql,
  sparql,
  type Term,
  type Triple,
  textOf,
} from "../sparql/terms";
import { hasName, restingOn } from "./conditions";
import type { Citation } from "./explanation";
import { learn } from "./names";
import { TEXT_PROPERTIES } from "./texts";

export const DOCUMENTS_A_PAGE = 30;

/** A fact with the sentences of one document that it rests on. */
export type Finding = Triple & {
  confidence: number;
  isCandidate: boolean;
  rule?: string;
  citations: Omit<Citation, "document">[];
};

/**
 * A page of the documents whose IRI, name or text contains `search`. It has one document extra if there
 * is a next page.
 */
export async function findDocuments(search: string, skip: number, signal: AbortSignal) {
  const holds = (value: Sparql) => sparql`CONTAINS(LCASE(STR(${value})), LCASE(${literal(search)}))`;
  const matches = provided(
    sparql`${holds(sparql`?document`)} || ${holds(sparql`?text`)} || EXISTS { ${hasName(sparql`?document`, search)} }`,
  );
  const usual = sparql`VALUES ?property { ${TEXT_PROPERTIES} } ${anywhere(sparql`?document ?property ?text`)}`;
  const selected = sparql`${provenance(sparql`?version rw:textProperty ?property`, sparql`?version rw:document ?document`)}
    FILTER(!${isAmong(sparql`?property`, TEXT_PROPERTIES)}) ${anywhere(sparql`?document ?property ?text`)}`;
  const kept = provenance(sparql`?version rw:text ?text`, sparql`?version rw:document ?document`);
  const rows = await select<"document" | "opening">(
    sparql`SELECT DISTINCT ?document (SUBSTR(STR(?text), 1, 240) AS ?opening) {
      { ${usual} } UNION { ${kept} } UNION { ${selected} }
      FILTER(isIRI(?document) && isLiteral(?text)) ${search !== "" && matches}
    } OFFSET ${skip} LIMIT ${DOCUMENTS_A_PAGE + 1}`,
    signal,
  );
  await learn(
    rows.map((row) => row.document),
    signal,
  );
  return rows.map(({ document, opening }) => ({ document, opening: textOf(opening) }));
}

export type FindingRow = Row<
  "s" | "p" | "o" | "confidence",
  "start" | "end" | "quote" | "effect" | "bridge" | "rule" | "isFact"
>;

/** Puts together the rows of each fact, the surest fact first. */
export async function findings(rows: FindingRow[], signal: AbortSignal): Promise<Finding[]> {
  await learn(
    rows.flatMap(({ s, p, o, bridge }) => [s, p, o, bridge]),
    signal,
  );
  const cited = ({ start, end, quote, effect, bridge }: FindingRow) =>
    start && end && quote && effect
      ? [
          {
            start: numberOf(start),
            end: numberOf(end),
            quote: textOf(quote),
            effect: numberOf(effect),
            bridge,
          },
        ]
      : [];
  const finding = (own: [FindingRow, ...FindingRow[]]) => {
    const [{ s, p, o, rule, isFact }] = own;
    const citations = distinctBy(
      own.flatMap(cited).sort((a, b) => b.effect - a.effect),
      ({ quote, start }) => `${start} ${quote}`,
    );
    return {
      s,
      p,
      o,
      isCandidate: isFact !== undefined && textOf(isFact) === "false",
      rule: rule && textOf(rule),
      confidence: Math.max(...own.map((row) => numberOf(row.confidence))),
      citations,
    };
  };
  return [...groupBy(rows, keyOf).values()].map(finding).sort((a, b) => b.confidence - a.confidence);
}

export async function loadFindings(document: Term, signal: AbortSignal): Promise<Finding[]> {
  const details = provenance(
    sparql`?statement rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o`,
    sparql`?support ${BACKS} ?statement`,
    sparql`?support rw:confidence ?confidence`,
    sparql`?evidence rw:effect ?effect`,
    sparql`?passage oa:hasSelector ?position`,
    sparql`?position oa:start ?start ; oa:end ?end`,
    sparql`?passage oa:hasSelector ?words`,
    sparql`?words oa:exact ?quote`,
  );
  const query = sparql`SELECT DISTINCT ?s ?p ?o ?confidence ?start ?end ?quote ?effect ?bridge ?isFact {
    ${restingOn(document)} ${details} LATERAL { OPTIONAL { GRAPH rw:provenance { ?evidence rw:bridge ?bridge } } }
    BIND(${IS_FACT} AS ?isFact) }`;
  return findings(await select(query, signal), signal);
}
