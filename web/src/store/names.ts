// The names to show things by. Code that loads terms calls `learn` on them, so that a view can
// then call `nameOf` without waiting.

import { nameProperties } from "shared-files";

import { distinct, groupBy } from "../collections";
import { select } from "../sparql/client";
import { anywhere } from "../sparql/patterns";
import { iri, isIri, isLiteral, languageOf, sparql, type Term, textOf } from "../sparql/terms";

/** The preferred ones first. */
export const NAME_PROPERTIES = nameProperties.map(iri);

const names = new Map<Term, string | undefined>();
const modelLabels = new Map<Term, string | undefined>();

/** The properties that the server's models may write. */
export async function modelRelations(): Promise<Term[]> {
  if (modelLabels.size === 0) {
    const rows = await select<"relation", "label">(sparql`
      SELECT ?relation ?label { SERVICE rw:extract { [] rw:relation ?relation ; rdfs:label ?label } }`);
    for (const { relation, label } of rows) modelLabels.set(relation, label && textOf(label));
  }
  return [...modelLabels.keys()];
}

export async function learn(terms: (Term | undefined)[], signal?: AbortSignal): Promise<void> {
  const unknown = distinct(terms).filter((term) => isIri(term) && !names.has(term));
  if (unknown.length === 0) return;
  const query = sparql`SELECT ?thing ?property ?name {
    VALUES ?thing { ${unknown} } LATERAL { VALUES ?property { ${NAME_PROPERTIES} } }
    ${anywhere(sparql`?thing ?property ?name`)} FILTER(isLiteral(?name)) }`;
  const [rows] = await Promise.all([select<"thing" | "property" | "name">(query, signal), modelRelations()]);
  const rank = ({ property, name }: (typeof rows)[number]) =>
    NAME_PROPERTIES.indexOf(property) +
    (/^(en|mul)\b/.test(languageOf(name) ?? "en") ? 0 : NAME_PROPERTIES.length);
  rows.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
  const found = groupBy(rows, (row) => row.thing);
  for (const term of unknown) {
    const best = found.get(term)?.[0];
    names.set(term, best && textOf(best.name));
  }
}

export function forgetNames() {
  names.clear();
  modelLabels.clear();
}

/** The end of an IRI. One that relweave made from a hash is cut short. */
function localName(text: string): string {
  const hashed = text.match(/^urn:relweave:(\w+):([0-9a-f]{8})[0-9a-f]{24}$/);
  if (hashed) return `${hashed[1]} ${hashed[2]}`;
  const parts = text.split(text.startsWith("urn:") ? ":" : /[/#]/).filter(Boolean);
  const last = parts.at(-1) ?? text;
  try {
    return decodeURIComponent(last).replaceAll("_", " ");
  } catch {
    return last;
  }
}

export function nameOf(term: Term): string {
  if (isLiteral(term)) return textOf(term);
  return names.get(term)?.trim() || modelLabels.get(term) || localName(textOf(term));
}

/** As `nameOf`, but `birthPlace` reads "birth place". */
export const relationName = (term: Term) =>
  names.get(term) ||
  modelLabels.get(term) ||
  nameOf(term).replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
