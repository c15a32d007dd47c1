// What each filter of the list asks of a fact's `?statement`.

import { select } from "../sparql/client";
import { anywhere, BACKS, IS_FACT, isAmong, provenance, provided, steps } from "../sparql/patterns";
import { iri, isIriText, literal, type Sparql, sparql, type Term, XSD } from "../sparql/terms";
import { NAME_PROPERTIES } from "./names";

export type Filter = {
  search?: string;
  entity?: Term;
  relation?: Term;
  document?: Term;
  job?: Term;
  kind?: "fact" | "candidate";
  novelty?: "new" | "known";
  verdict: "undecided" | "accepted" | "rejected" | "standing";
  /** Confidences, in thousandths. */
  least: number;
  most: number;
  surestFirst: boolean;
};

export type Condition = {
  /** Keeps a bound `?statement` if it meets the condition. */
  test: Sparql;
  /** Binds every `?statement` that meets the condition. It is absent if no index leads to them. */
  find?: Sparql;
};

/** A search that finds more entities than this looks at the names of each fact instead. */
const MOST_ENTITIES = 300;

export const hasName = (thing: Sparql, text: string) => sparql`
  LATERAL { VALUES ?nameProperty { ${NAME_PROPERTIES} } } ${anywhere(sparql`${thing} ?nameProperty ?name`)}
  FILTER(CONTAINS(LCASE(STR(?name)), LCASE(${literal(text)})))`;

function about(graph: Sparql, entities: Term[]): Condition {
  return {
    test: sparql`${steps(graph, sparql`?statement rdf:subject ?s`, sparql`?statement rdf:object ?o`)}
      ${provided(sparql`${isAmong(sparql`?s`, entities)} || ${isAmong(sparql`?o`, entities)}`)}`,
    find: sparql`VALUES ?end { ${entities} } LATERAL { VALUES ?role { rdf:subject rdf:object } }
      ${steps(graph, sparql`?statement ?role ?end`)}`,
  };
}

/** The terms that a search text could be itself: an IRI, a date or a number. */
function spelledBy(text: string): Term[] {
  if (/^-?\d[\d.-]*$/.test(text))
    return ["gYear", "gYearMonth", "date", "decimal"].map((type) => literal(text, XSD + type));
  return isIriText(text) && !/%(?![0-9a-f]{2})|[[\]]/i.test(text) ? [iri(text)] : [];
}

/** Names are searched once, and not again for each page. */
let lastSearch: { text: string; entities: Term[] } | undefined;

export function forgetSearch() {
  lastSearch = undefined;
}

async function searched(graph: Sparql, text: string, signal?: AbortSignal): Promise<Condition> {
  if (lastSearch?.text !== text) {
    const query = sparql`SELECT DISTINCT ?entity { ${hasName(sparql`?entity`, text)} FILTER(isIRI(?entity)) } LIMIT ${MOST_ENTITIES + 1}`;
    lastSearch = { text, entities: (await select<"entity">(query, signal)).map((row) => row.entity) };
  }
  const spelled = spelledBy(text);
  if (lastSearch.entities.length <= MOST_ENTITIES) return about(graph, [...lastSearch.entities, ...spelled]);
  const matches = (end: Sparql) => sparql`${isAmong(end, spelled)} || EXISTS { ${hasName(end, text)} }`;
  return {
    test: sparql`${steps(graph, sparql`?statement rdf:subject ?s`, sparql`?statement rdf:object ?o`)}
      ${provided(sparql`${matches(sparql`?s`)} || ${matches(sparql`?o`)}`)}`,
  };
}

/** The conditions on the triple itself, which a verdict in `rw:review` can meet too. */
export async function onTriple(
  graph: Sparql,
  { relation, entity, search }: Filter,
  signal?: AbortSignal,
): Promise<Condition[]> {
  const ofRelation = relation && steps(graph, sparql`?statement rdf:predicate ${relation}`);
  return [
    ofRelation && { test: ofRelation, find: ofRelation },
    entity && about(graph, [entity]),
    search ? await searched(graph, search, signal) : undefined,
  ].filter((condition) => condition !== undefined);
}

/** From a document to each `?evidence` in it, and the `?statement`s that rest on that, by themselves or by a chain. */
export const restingOn = (document: Term) => sparql`
  ${provenance(sparql`?passage oa:hasSource ${document}`, sparql`?evidence rw:passage ?passage`, sparql`?reading rw:evidence ?evidence`, sparql`?user ?link ?reading`)}
  LATERAL { OPTIONAL { GRAPH rw:provenance { ?owner rw:derivation ?user } } }
  BIND(COALESCE(?owner, ?user) AS ?resting) ${provenance(sparql`?resting ${BACKS} ?statement`)}`;

function citing(document: Term): Condition {
  const cited = provenance(
    sparql`?reading rw:evidence ?evidence`,
    sparql`?evidence rw:passage ?passage`,
    sparql`?passage oa:hasSource ${document}`,
  );
  const readings = sparql`LATERAL {
    { ${provenance(sparql`?own rw:reading ?reading`)} } UNION
    { ${provenance(sparql`?own rw:derivation ?chain`, sparql`?chain ?step ?reading`)} } }`;
  return {
    test: provided(sparql`EXISTS { ${provenance(sparql`?own ${BACKS} ?statement`)} ${readings} ${cited} }`),
    find: restingOn(document),
  };
}

/**
 * The condition that the statement has a support `?own` that matches `patterns`. They are given in the
 * order that leads to `?own`.
 */
function supported(...patterns: Sparql[]): Required<Condition> & { exists: Sparql } {
  const supports = sparql`?own ${BACKS} ?statement`;
  const exists = sparql`EXISTS { ${provenance(supports, ...patterns.toReversed())} }`;
  return { exists, test: provided(exists), find: provenance(...patterns, supports) };
}

const KINDS = {
  fact: { test: provided(IS_FACT), find: provenance(sparql`?own rw:supports ?statement`) },
  candidate: {
    test: provided(sparql`NOT ${IS_FACT}`),
    find: sparql`${provenance(sparql`?own rw:proposes ?statement`)} ${provided(sparql`NOT ${IS_FACT}`)}`,
  },
};

export function onSupport({ document, job, kind, novelty, verdict }: Filter): Condition[] {
  const known = supported(sparql`?own rw:known true`);
  const accepted = supported(sparql`?own prov:wasGeneratedBy rw:review`);
  const not = ({ exists }: { exists: Sparql }) => ({ test: provided(sparql`NOT ${exists}`) });
  return [
    document && citing(document),
    job && supported(sparql`?run rw:job ${job}`, sparql`?own prov:wasGeneratedBy ?run`),
    kind && KINDS[kind],
    novelty && (novelty === "known" ? known : not(known)),
    verdict === "accepted" ? accepted : verdict === "undecided" ? not(accepted) : undefined,
  ].filter((condition) => condition !== undefined);
}
