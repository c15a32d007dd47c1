// A stretch of text, with its cited sentences shaded and its mentions marked.

import type { ComponentChildren } from "preact";
import type { Term, Triple } from "../sparql/terms";
import type { Mention } from "../store/live";
import { nameOf } from "../store/names";
import type { Span, Text } from "../store/texts";

export type Role = "head" | "tail" | "bridge" | "chosen" | "other";
/** A span to highlight. It is shaded by its effect, if it has one. */
type Shade = Span & { effect?: number };

export function rolesIn({ s, o }: Triple, citations: { bridge?: Term }[]): Map<Term, Role> {
  const bridges = citations.flatMap(({ bridge }): [Term, Role][] => (bridge ? [[bridge, "bridge"]] : []));
  return new Map([...bridges, [s, "head"], [o, "tail"]]);
}

/** Draws the spans that lie in `place`, and what is between them. Of two that overlap, the first is drawn. */
function weave<T extends Span>(
  place: Span,
  spans: T[],
  span: (span: T) => ComponentChildren,
  gap: (gap: Span) => ComponentChildren,
) {
  const parts: ComponentChildren[] = [];
  let at = place.start;
  for (const next of spans
    .filter(({ start, end }) => start < place.end && end > place.start)
    .sort((a, b) => a.start - b.start)) {
    const [start, end] = [Math.max(next.start, place.start), Math.min(next.end, place.end)];
    if (start < at) continue;
    parts.push(gap({ start: at, end: start }), span({ ...next, start, end }));
    at = end;
  }
  return [...parts, gap({ start: at, end: place.end })];
}

type Props = {
  text: Text;
  place: Span;
  shades: Shade[];
  mentions: Mention[];
  /** A mention without a role is not marked. */
  roleOf: (entity: Term) => Role | undefined;
};

export function MarkedText({ text, place, shades, mentions, roleOf }: Props) {
  // A line break inside a sentence comes from wrapping, and is not shown.
  const plain = ({ start, end }: Span) => text.slice(start, end).replace(/\r?\n(?=\p{Ll})/gu, " ");
  const mark = (mention: Mention) => {
    const role = roleOf(mention.entity);
    const prefix = role === "other" || role === "chosen" ? "" : `${role}: `;
    return (
      <mark class={role} title={prefix + nameOf(mention.entity)}>
        {plain(mention)}
      </mark>
    );
  };
  const wanted = mentions.filter(({ entity }) => roleOf(entity));
  const marked = (part: Span) => weave(part, wanted, mark, plain);
  const shaded = ({ effect, ...part }: Shade) =>
    effect === undefined ? (
      <span class="pointed">{marked(part)}</span>
    ) : (
      <span
        class="cited"
        style={{ "--effect": effect }}
        data-effect={effect.toFixed(2)}
        title={`causal effect ${effect}`}
      >
        {marked(part)}
      </span>
    );
  return <>{weave(place, shades, shaded, marked)}</>;
}

export function Legend({ bridges }: { bridges: boolean }) {
  return (
    <p class="legend">
      <mark class="head">head</mark>
      {bridges && <mark class="bridge">bridge</mark>}
      <mark class="tail">tail</mark>
      <span>
        effect 0 <span class="ramp" /> 1
      </span>
    </p>
  );
}
