// Reads and writes the verdicts in `rw:review`.

import { distinct, groupBy } from "../collections";
import { select, update } from "../sparql/client";
import { BACKS, inFacts, provenance, review } from "../sparql/patterns";
import { keyOf, numberOf, rw, sparql, type Term, type Triple } from "../sparql/terms";

export type Verdict = "accepted" | "rejected";
export type Standing = { isFact: boolean; isCandidate: boolean; verdict?: Verdict };

const TERMS = { accepted: rw("Accepted"), rejected: rw("Rejected") };

/** The patterns that find the `?node`s that reify a triple. */
export const reifying = ({ s, p, o }: Triple) => [
  sparql`?node rdf:subject ${s}`,
  sparql`?node rdf:object ${o}`,
  sparql`?node rdf:predicate ${p}`,
];

export async function loadStandings(triples: Triple[]): Promise<Map<string, Standing>> {
  const rows = await select<"s" | "p" | "o" | "state">(sparql`SELECT ?s ?p ?o ?state {
    VALUES (?s ?p ?o) { ${triples.map(({ s, p, o }) => sparql`(${s} ${p} ${o})`)} }
    LATERAL {
      { ${inFacts(sparql`?s ?p ?o`)} BIND(rw:facts AS ?state) } UNION
      { GRAPH rw:candidates { ?s ?p ?o } BIND(rw:candidates AS ?state) } UNION
      { ${review(sparql`?node rdf:subject ?s`, sparql`?node rdf:object ?o`, sparql`?node rdf:predicate ?p`, sparql`?node rw:verdict ?state`)} }
    } }`);
  const found = groupBy(rows, keyOf);
  const standing = (key: string): [string, Standing] => {
    const has = (state: Term) => found.get(key)?.some((row) => row.state === state) ?? false;
    const verdict = has(TERMS.rejected) ? "rejected" : has(TERMS.accepted) ? "accepted" : undefined;
    return [key, { isFact: has(rw("facts")), isCandidate: has(rw("candidates")), verdict }];
  };
  return new Map(triples.map(keyOf).map(standing));
}

/**
 * The jobs that support a fact, or did when it was rejected. Those that failed, were cancelled or were
 * undone are left out.
 */
async function jobsOf(triple: Triple): Promise<Term[]> {
  const supporting = provenance(
    ...reifying(triple),
    sparql`?support ${BACKS} ?node`,
    sparql`?support prov:wasGeneratedBy ?run`,
    sparql`?run rw:job ?job`,
  );
  const rows = await select<"job">(sparql`SELECT ?job {
    { ${supporting} } UNION { ${review(...reifying(triple), sparql`?node rw:job ?job`)} }
    LATERAL { GRAPH rw:jobs { ?job rw:status ?status } }
    FILTER(?status NOT IN (rw:Cancelled, rw:Failed) && NOT EXISTS { GRAPH rw:jobs { ?job rw:factCount 0 ; rw:pairCount 0 } }) }`);
  return distinct(rows.map((row) => row.job));
}

/**
 * Replaces the verdicts on a triple, and leaves other notes on it. A rejection takes the fact's evidence
 * away, and only a run brings that back. So a rejection notes the fact's jobs, and lifting it runs them again.
 */
export async function setVerdict(
  triple: Triple,
  verdict?: Verdict,
): Promise<{ before?: Verdict; rerun: Term[] }> {
  const [standings, jobs] = await Promise.all([loadStandings([triple]), jobsOf(triple)]);
  const before = standings.get(keyOf(triple))?.verdict;
  if (before === verdict) return { before, rerun: [] };
  const rerun = before === "rejected" ? jobs : [];
  const noted = verdict === "rejected" && jobs.map((job) => sparql`; rw:job ${job}`);
  const given =
    verdict &&
    sparql`INSERT { GRAPH rw:review {
      [] rdf:subject ${triple.s} ; rdf:predicate ${triple.p} ; rdf:object ${triple.o} ;
         rw:verdict ${TERMS[verdict]} ; prov:generatedAtTime ?now ${noted}
    } } WHERE { BIND(NOW() AS ?now) } ;`;
  const earlier = review(...reifying(triple), sparql`?node rw:verdict ?old`, sparql`?node ?property ?value`);
  await update(sparql`
    DELETE { GRAPH rw:review { ?node ?property ?value } } WHERE { ${earlier} } ;
    ${given}
    INSERT DATA { GRAPH rw:jobs { ${rerun.map((job) => sparql`${job} rw:request rw:Run .`)} } }`);
  return { before, rerun };
}

export async function loadTally(signal: AbortSignal): Promise<Record<Verdict, number>> {
  const rows = await select<"verdict" | "count">(
    sparql`SELECT ?verdict (COUNT(*) AS ?count) { GRAPH rw:review { ?node rw:verdict ?verdict } } GROUP BY ?verdict`,
    signal,
  );
  const counts = new Map(rows.map((row) => [row.verdict, numberOf(row.count)]));
  return { accepted: counts.get(TERMS.accepted) ?? 0, rejected: counts.get(TERMS.rejected) ?? 0 };
}
