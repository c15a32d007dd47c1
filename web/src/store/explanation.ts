// Why a triple is there. `plugin/src/explain.rq` walks the provenance, for `relweave explain` too,
// and this file arranges its rows.

import { explainQuery } from "shared-files";
import { distinct, distinctBy, groupBy } from "../collections";
import { type Row, select } from "../sparql/client";
import { provenance } from "../sparql/patterns";
import { numberOf, rw, sparql, type Term, type Triple, textOf, verbatim } from "../sparql/terms";
import { learn } from "./names";
import type { Span } from "./texts";
import { reifying } from "./verdicts";

export type Citation = Span & { document: Term; quote: string; effect: number; bridge?: Term };
/** A premise without citations is a triple of the user's own. */
export type Premise = { triple: Triple; citations: Citation[] };
export type Chain = { rule: string; premises: Premise[] };
/** One without a job is a person's acceptance. `graph` is where the job writes, if not to `rw:facts`. */
type Support = { confidence: number; job?: Term; model?: string; graph?: Term };

export type Explanation = {
  /** The surest first. A triple that is only a premise has none. */
  supports: Support[];
  citations: Citation[];
  chains: Chain[];
  known: boolean;
  needsChain: boolean;
  conflicts: Term[];
};

type OfSupport = "confidence" | "job" | "model" | "graph" | "known" | "needsChain" | "conflict";
type OfPremise = "derivation" | "rule" | "step" | "s" | "p" | "o";
type OfSentence = "document" | "start" | "end" | "quote" | "effect" | "bridge";
type ExplainRow = Row<"node" | "link", OfSupport | OfPremise | OfSentence>;

/** The sentences that the rows cite, the one with the most effect first. */
function citations(rows: ExplainRow[]): Citation[] {
  const cited = ({ document, start, end, quote, effect, bridge }: ExplainRow) => {
    if (!(document && start && end && quote && effect)) return [];
    const span = { start: numberOf(start), end: numberOf(end) };
    return [{ ...span, document, quote: textOf(quote), effect: numberOf(effect), bridge }];
  };
  return distinctBy(
    rows.flatMap(cited).sort((a, b) => b.effect - a.effect),
    ({ document, start, end, bridge }) => `${document} ${start} ${end} ${bridge}`,
  );
}

function chain(rows: [ExplainRow, ...ExplainRow[]]): Chain {
  const steps = [...groupBy(rows, (row) => `${row.step}`)].sort(([a], [b]) => (a < b ? -1 : 1));
  const premises = steps.flatMap(([, own]) => {
    const [{ s, p, o }] = own;
    return s && p && o ? [{ triple: { s, p, o }, citations: citations(own) }] : [];
  });
  const [{ rule }] = rows;
  return { rule: rule ? textOf(rule) : "", premises };
}

function arrange(rows: ExplainRow[]): Explanation {
  const described = distinctBy(
    rows.filter((row) => row.confidence),
    (row) => row.node,
  );
  const supports = described.flatMap(({ confidence, job, model, graph }) =>
    confidence ? [{ confidence: numberOf(confidence), job, model: model && textOf(model), graph }] : [],
  );
  const sentences = rows.filter((row) => row.quote && !row.derivation);
  const ofSupports = sentences.filter((row) => row.link !== rw("statement"));
  const read = described.filter(({ node }) => ofSupports.some((row) => row.node === node));
  const ofChains = rows.filter((row) => row.derivation);
  return {
    supports: supports.sort((a, b) => b.confidence - a.confidence),
    citations: citations(ofSupports.length > 0 ? ofSupports : sentences),
    chains: [...groupBy(ofChains, (row) => `${row.derivation}`).values()].map(chain),
    known: rows.some((row) => row.known),
    needsChain: read.length > 0 && read.every((row) => row.needsChain),
    conflicts: distinct(rows.map((row) => row.conflict)),
  };
}

export async function loadExplanation(triple: Triple, signal: AbortSignal): Promise<Explanation> {
  const statement = sparql`{ SELECT (?node AS ?statement) { ${provenance(...reifying(triple))} } }`;
  // A function, because `$` in a replacement string is special and the triple may hold one.
  const query = verbatim(explainQuery.replace("VALUES ?statement { UNDEF }", () => statement));
  const rows: ExplainRow[] = await select(query, signal);
  const named = rows.flatMap((row) => [row.s, row.p, row.o, row.document, row.bridge, row.conflict, row.job]);
  await learn([triple.s, triple.p, triple.o, ...named], signal);
  return arrange(rows);
}
