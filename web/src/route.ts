// The view and its settings are in the URL's fragment, such as `#/facts?search=Bergen`.

import { Observable } from "./observable";
import { iri, isLiteral, parseTerm, type Term, type Triple, textOf } from "./sparql/terms";

export type Params = Record<string, string | undefined>;
type Route = { view: string; params: Params };

function parse(fragment: string): Route {
  const [, view, query] = fragment.match(/^#\/([^?]*)\??(.*)$/s) ?? [];
  return { view: view || "facts", params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = new Observable(parse(location.hash));

addEventListener("hashchange", () => {
  route.value = parse(location.hash);
});

export function href(view: string, params: Params = {}): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const query = new URLSearchParams(given).toString().replaceAll("%3A", ":").replaceAll("%2F", "/");
  return `#/${view}${query && `?${query}`}`;
}

/** Changes some settings of the view. With `replace`, the Back button skips the change. */
export function amend(changes: Params, how: "push" | "replace" = "push") {
  const address = href(route.value.view, { ...route.value.params, ...changes });
  route.value = parse(address);
  history[how === "push" ? "pushState" : "replaceState"](null, "", address);
}

export const termParam = (term: Term) => (isLiteral(term) ? term : textOf(term));
export const paramTerm = (text: string) => (text.startsWith('"') ? parseTerm(text) : iri(text));
const tripleParams = ({ s, p, o }: Triple) => ({ s: termParam(s), p: termParam(p), o: termParam(o) });
export const factHref = (triple: Triple) => href("fact", tripleParams(triple));
export const documentHref = (document: Term, place?: { start: number; end: number }) =>
  href("document", { iri: textOf(document), at: place && `${place.start}-${place.end}` });
