// Draws terms, triples and numbers, so that they look the same in every view.

import { isIri, type Term, type Triple, textOf } from "../sparql/terms";
import { nameOf, relationName } from "../store/names";

export const counted = (count: number, noun: string, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export const inWords = ({ s, p, o }: Triple) => `${nameOf(s)} – ${relationName(p)} – ${nameOf(o)}`;

export function Claim({ triple: { s, p, o } }: { triple: Triple }) {
  return (
    <span class="claim">
      <bdi class="end">{nameOf(s)}</bdi> <bdi class="relation">{relationName(p)}</bdi>{" "}
      <bdi class="end">{nameOf(o)}</bdi>
    </span>
  );
}

export function Confidence({ value }: { value: number }) {
  // Rounded down, so that only an acceptance reads 1.00.
  const shown = (Math.floor(Math.round(value * 1000) / 10) / 100).toFixed(2);
  return (
    <span class="confidence" title={`confidence ${value}`} style={{ "--share": value }}>
      {shown}
    </span>
  );
}

/** A term in full. Only a web address becomes a link: other schemes, such as `javascript:`, stay text. */
export function Address({ term }: { term: Term }) {
  if (!isIri(term) || !/^https?:\/\//i.test(textOf(term)))
    return <code>{isIri(term) ? textOf(term) : term}</code>;
  return (
    <a href={textOf(term)} target="_blank" rel="noreferrer">
      <code>{textOf(term)}</code>
    </a>
  );
}
