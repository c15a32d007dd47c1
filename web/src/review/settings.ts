// The list's settings in the URL.

import { type Params, paramTerm } from "../route";
import { iri } from "../sparql/terms";
import type { Filter } from "../store/conditions";
import type { Cursor } from "../store/list";

export const FILTERS = [
  "search",
  "entity",
  "relation",
  "document",
  "job",
  "kind",
  "novelty",
  "verdict",
  "min",
  "max",
];
/** A new filter starts at the first page, and a new page at its first fact. */
export const FROM_THE_START: Params = { from: undefined, skip: undefined, fact: undefined };

function thousandths(text: string | undefined): number | undefined {
  const value = Math.round(Number(text || undefined) * 1000);
  return Number.isNaN(value) ? undefined : Math.min(1000, Math.max(0, value));
}

const oneOf = <T extends string>(text: string | undefined, ...choices: T[]) =>
  choices.find((choice) => choice === text);

/** Throws if a setting that must be an RDF term is not one. */
export function filterOf(params: Params): Filter {
  const [relation, document, job] = [params.relation, params.document, params.job].map((text) =>
    text ? iri(text) : undefined,
  );
  return {
    search: params.search?.trim(),
    entity: params.entity ? paramTerm(params.entity) : undefined,
    relation,
    document,
    job,
    kind: oneOf(params.kind, "fact", "candidate"),
    novelty: oneOf(params.novelty, "new", "known"),
    verdict: oneOf(params.verdict, "accepted", "rejected", "standing") ?? "undecided",
    least: thousandths(params.min) ?? 0,
    most: thousandths(params.max) ?? 1000,
    surestFirst: params.order === "surest",
  };
}

export function cursorOf({ from, skip }: Params): Cursor {
  return { from: thousandths(from), skip: /^\d{1,9}$/.test(skip ?? "") ? Number(skip) : 0 };
}

export function cursorParams({ from, skip }: Cursor): Params {
  return {
    from: from === undefined ? undefined : `${from / 1000}`,
    skip: skip > 0 ? `${skip}` : undefined,
    fact: undefined,
  };
}

/** A key made of all the settings that decide which facts a page holds. */
export const pageKey = (params: Params) =>
  JSON.stringify([...FILTERS, "order", "from", "skip"].map((name) => params[name] ?? ""));
