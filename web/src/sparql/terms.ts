// The one place where text becomes part of a query. `sparql` takes no plain string, so a user's
// text can only get in through `iri`, `literal` or `parseTerm`.

declare const kind: unique symbol;
/** An RDF term as N-Triples spells it, in one spelling, so that equal terms are equal strings. */
export type Term = string & { readonly [kind]: "term" };
export type Sparql = string & { readonly [kind]: "sparql" };
export type Triple = { s: Term; p: Term; o: Term };

export const XSD = "http://www.w3.org/2001/XMLSchema#";

const ESCAPES: Record<string, string> = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const UNESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };
const LITERAL = /^"(.*)"(?:@([a-z]+(?:-[a-z0-9]+)*)|\^\^<([^>]*)>)?$/is;

export const isIriText = (text: string) => /^[a-z][a-z0-9+.-]*:[^\0- <>"{}|^`\\]*$/i.test(text);
export const isIri = (term: Term) => term.startsWith("<");
export const isLiteral = (term: Term) => term.startsWith('"');

export function iri(text: string): Term {
  if (!isIriText(text)) throw new Error(`“${text}” is not an IRI.`);
  return `<${text}>` as Term;
}

export function literal(text: string, datatype?: string): Term {
  const quoted = `"${text.replace(/[\\"\n\r\t]/g, (character) => ESCAPES[character] ?? character)}"`;
  return (datatype && datatype !== `${XSD}string` ? `${quoted}^^${iri(datatype)}` : quoted) as Term;
}

function unescaped(text: string): string {
  return text.replace(/\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)/gs, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (UNESCAPES[code] ?? code),
  );
}

/** Parses a term from N-Triples or a TSV result, and returns it in the page's one spelling. */
export function parseTerm(text: string): Term {
  if (text.startsWith("<") && text.endsWith(">")) return iri(text.slice(1, -1));
  if (/^_:[\p{L}\p{N}_.-]+$/u.test(text)) return text as Term;
  if (text === "true" || text === "false") return literal(text, `${XSD}boolean`);
  if (/^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(text)) {
    return literal(text, XSD + (/e/i.test(text) ? "double" : text.includes(".") ? "decimal" : "integer"));
  }
  const [, value, language, datatype] = text.match(LITERAL) ?? [];
  if (value === undefined) throw new Error(`“${text}” is not an RDF term.`);
  return (literal(unescaped(value), datatype) + (language ? `@${language.toLowerCase()}` : "")) as Term;
}

/** An IRI without its brackets, or a literal's text. */
export function textOf(term: Term): string {
  if (isLiteral(term)) return unescaped(term.slice(1, term.lastIndexOf('"')));
  return isIri(term) ? term.slice(1, -1) : term;
}

export const numberOf = (term: Term) => Number(textOf(term));
export const languageOf = (term: Term) => term.match(/"@([a-z0-9-]+)$/)?.[1];
export const keyOf = ({ s, p, o }: Triple) => `${s} ${p} ${o}`;
export const rw = (name: string) => iri(`urn:relweave:${name}`);

type Part = Term | Sparql | number | undefined | false | readonly Part[];

/** A piece of SPARQL. A list is joined with spaces, and `undefined` and `false` leave nothing. */
export function sparql(fixed: TemplateStringsArray, ...parts: Part[]): Sparql {
  const spelled = (part: Part): string =>
    typeof part === "object" ? part.map(spelled).join(" ") : part === false ? "" : String(part ?? "");
  return fixed.map((text, index) => text + spelled(parts[index])).join("") as Sparql;
}

/** A whole query or update that the project ships, or that a person wrote in order to run it. */
export const verbatim = (text: string) => text as Sparql;
