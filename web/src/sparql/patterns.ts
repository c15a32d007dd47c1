// Oxigraph guesses the order of a join without statistics, and a wrong guess reads a whole graph.
// So the page's queries fix the order themselves, with LATERAL.

import { type Sparql, sparql, type Term } from "./terms";

/** Looks up each pattern in turn, with what those before it have bound. */
export const steps = (graph: Sparql, ...patterns: Sparql[]) =>
  sparql`${patterns.map((pattern) => sparql`LATERAL { GRAPH ${graph} { ${pattern} } }`)}`;

export const provenance = (...patterns: Sparql[]) => steps(sparql`rw:provenance`, ...patterns);
export const review = (...patterns: Sparql[]) => steps(sparql`rw:review`, ...patterns);

/** The path from a support to its statement, for facts and candidates alike. */
export const BACKS = sparql`rw:supports|rw:proposes`;
/** Whether `?statement` is a fact, and not only a candidate. */
export const IS_FACT = sparql`EXISTS { ${provenance(sparql`?asserting rw:supports ?statement`)} }`;

/** Matches in `rw:facts`, and in each graph that a job writes its facts to in place of that. */
export const inFacts = (pattern: Sparql) => sparql`
  LATERAL { { BIND(rw:facts AS ?factsGraph) } UNION { GRAPH rw:provenance { ?factsGraph a rw:OutputGraph } } }
  LATERAL { GRAPH ?factsGraph { ${pattern} } }`;

/** In the default graph or any named one. */
export const anywhere = (pattern: Sparql) =>
  sparql`LATERAL { { ${pattern} } UNION { GRAPH ?anyGraph { ${pattern} } } }`;

/** A filter that is applied here, and not as early as the optimiser could. */
export const provided = (condition: Sparql) => sparql`LATERAL { FILTER(${condition}) }`;

export const isAmong = (variable: Sparql, terms: Term[]) =>
  sparql`(false ${terms.map((term) => sparql`|| sameTerm(${variable}, ${term})`)})`;
