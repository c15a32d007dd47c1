// The texts of documents.

import { distinct } from "../collections";
import { select } from "../sparql/client";
import { anywhere, provenance } from "../sparql/patterns";
import { iri, sparql, type Term, textOf } from "../sparql/terms";

const schemaOrg = (name: string) => [`https://schema.org/${name}`, `http://schema.org/${name}`];

/** A part of a text. The offsets count code points, and the end is exclusive. */
export type Span = { start: number; end: number };

export const TEXT_PROPERTIES = [
  ...["text", "articleBody", "abstract"].flatMap(schemaOrg),
  "http://dbpedia.org/ontology/abstract",
  "http://purl.org/dc/terms/abstract",
  "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#isString",
].map(iri);

export const contains = (outer: Span, inner: Span) => outer.start <= inner.start && inner.end <= outer.end;

/** A string that is indexed by code points, as relweave's offsets are. */
export class Text {
  readonly #points: string | string[];

  constructor(readonly whole: string) {
    this.#points = /[\u{10000}-\u{10ffff}]/u.test(whole) ? [...whole] : whole;
  }

  get length(): number {
    return this.#points.length;
  }

  slice(start: number, end: number): string {
    const part = this.#points.slice(start, end);
    return typeof part === "string" ? part : part.join("");
  }

  /** Whether a quote is where its offsets say. If not, it is from another text, or an older one. */
  has({ start, end, quote }: Span & { quote: string }): boolean {
    return this.slice(start, end) === quote;
  }
}

/**
 * A document's texts, the longest first: those under the usual properties, and those that a job's
 * selection found.
 */
export async function loadTexts(document: Term, signal: AbortSignal): Promise<Text[]> {
  const version = sparql`?version rw:document ${document}`;
  const under = anywhere(sparql`${document} ?property ?text`);
  const rows = await select<"text">(
    sparql`SELECT DISTINCT ?text {
      { VALUES ?property { ${TEXT_PROPERTIES} } ${under} } UNION
      { ${provenance(version, sparql`?version rw:textProperty ?property`)} ${under} } UNION
      { ${provenance(version, sparql`?version rw:text ?text`)} }
      FILTER(isLiteral(?text)) }`,
    signal,
  );
  return distinct(rows.map((row) => textOf(row.text)))
    .map((text) => new Text(text))
    .sort((a, b) => b.length - a.length);
}
