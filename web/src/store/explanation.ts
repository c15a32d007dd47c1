// Why a triple is there, from the nodes that `docs/vocabulary.md` describes.

import { distinct, distinctBy, groupBy } from "../collections";
import { select } from "../sparql/client";
import { provenance } from "../sparql/patterns";
import { iri, numberOf, rw, sparql, type Term, type Triple, textOf } from "../sparql/terms";
import { learn } from "./names";
import type { Place } from "./texts";
import { reifying } from "./verdicts";

export type Citation = Place & { document: Term; quote: string; effect: number; bridge?: Term };
/** A premise without citations is a triple of the user's own. */
export type Premise = { triple: Triple; citations: Citation[] };
export type Chain = { rule: string; premises: Premise[] };
/** One without a job is a person's acceptance. */
type Support = { confidence: number; job?: Term; model?: string };

export type Explanation = {
  /** The surest first. A triple that is only a premise has none. */
  supports: Support[];
  citations: Citation[];
  chains: Chain[];
  known: boolean;
  needsChain: boolean;
  conflicts: Term[];
};

const rdf = (name: string) => iri(`http://www.w3.org/1999/02/22-rdf-syntax-ns#${name}`);
const oa = (name: string) => iri(`http://www.w3.org/ns/oa#${name}`);
const prov = (name: string) => iri(`http://www.w3.org/ns/prov#${name}`);
const LABEL = iri("http://www.w3.org/2000/01/rdf-schema#label");
const STEPS = ["_1", "_2", "_3"].map(rdf);
/** The properties that lead from a support to its parts. */
const DOWN = new Set([
  ...["reading", "statement", "evidence", "passage", "derivation", "rule"].map(rw),
  ...STEPS,
  oa("hasSelector"),
  prov("wasGeneratedBy"),
  prov("used"),
]);

/** Some nodes and all below them. */
class Nodes {
  readonly #properties = new Map<Term, { property: Term; value: Term }[]>();

  async load(nodes: Term[], signal: AbortSignal): Promise<void> {
    const unseen = distinct(nodes).filter((node) => !this.#properties.has(node));
    if (unseen.length === 0) return;
    const query = sparql`SELECT * { VALUES ?node { ${unseen} } ${provenance(sparql`?node ?property ?value`)} }`;
    const rows = await select<"node" | "property" | "value">(query, signal);
    const found = groupBy(rows, (row) => row.node);
    for (const node of unseen) this.#properties.set(node, found.get(node) ?? []);
    await this.load(
      rows.filter((row) => DOWN.has(row.property)).map((row) => row.value),
      signal,
    );
  }

  /** The values at the end of a path of properties. */
  follow(nodes: Term[], ...path: Term[]): Term[] {
    const step = (from: Term[], property: Term) =>
      from
        .flatMap((node) => this.#properties.get(node) ?? [])
        .filter((row) => row.property === property)
        .map((row) => row.value);
    return path.reduce(step, nodes);
  }

  one(node: Term, ...path: Term[]): Term {
    const [value] = this.follow([node], ...path);
    if (!value) throw new Error("The fact's provenance changed while it was read.");
    return value;
  }

  citations(readings: Term[]): Citation[] {
    const all = this.follow(readings, rw("evidence")).map((evidence) => {
      const selected = (name: string) => this.one(evidence, rw("passage"), oa("hasSelector"), oa(name));
      return {
        document: this.one(evidence, rw("passage"), oa("hasSource")),
        start: numberOf(selected("start")),
        end: numberOf(selected("end")),
        quote: textOf(selected("exact")),
        effect: numberOf(this.one(evidence, rw("effect"))),
        bridge: this.follow([evidence], rw("bridge"))[0],
      };
    });
    return distinctBy(
      all.sort((a, b) => b.effect - a.effect),
      ({ document, start, end, bridge }) => `${document} ${start} ${end} ${bridge}`,
    );
  }

  chain(derivation: Term): Chain {
    const premise = (node: Term) => {
      const part = (name: string) => this.one(node, rw("statement"), rdf(name));
      return {
        triple: { s: part("subject"), p: part("predicate"), o: part("object") },
        citations: this.citations([node]),
      };
    };
    return {
      rule: textOf(this.one(derivation, rw("rule"), LABEL)),
      premises: STEPS.flatMap((step) => this.follow([derivation], step)).map(premise),
    };
  }

  support(node: Term): Support {
    const run = this.follow([node], prov("wasGeneratedBy"));
    return {
      confidence: numberOf(this.one(node, rw("confidence"))),
      job: this.follow(run, rw("job"))[0],
      model: this.follow(run, prov("used"), LABEL).map(textOf)[0],
    };
  }
}

export async function loadExplanation(triple: Triple, signal: AbortSignal): Promise<Explanation> {
  const query = sparql`SELECT ?user ?link { ${provenance(...reifying(triple), sparql`?user ?link ?node`)} }`;
  const users = await select<"user" | "link">(query, signal);
  const by = (link: string) => users.filter((row) => row.link === rw(link)).map((row) => row.user);
  const supports = [...by("supports"), ...by("proposes")];
  const grounds = by("statement");
  const nodes = new Nodes();
  await nodes.load([...supports, ...grounds], signal);
  const readings = nodes.follow(supports, rw("reading"));
  const explanation = {
    supports: supports.map((node) => nodes.support(node)).sort((a, b) => b.confidence - a.confidence),
    citations: nodes.citations(readings.length > 0 ? readings : grounds),
    chains: distinct(nodes.follow(supports, rw("derivation"))).map((node) => nodes.chain(node)),
    known: nodes.follow(supports, rw("known")).length > 0,
    needsChain: readings.length > 0 && nodes.follow(supports, rw("needsChain")).length === readings.length,
    conflicts: distinct(nodes.follow(supports, rw("conflictsWith"))),
  };
  const grounded = [
    { triple, citations: explanation.citations },
    ...explanation.chains.flatMap((chain) => chain.premises),
  ];
  const terms = grounded.flatMap(({ triple: { s, p, o }, citations }) => [
    s,
    p,
    o,
    ...citations.flatMap(({ document, bridge }) => [document, bridge]),
  ]);
  await learn([...terms, ...explanation.conflicts, ...explanation.supports.map(({ job }) => job)], signal);
  return explanation;
}
