// A text beside its facts. Choosing a fact shades its sentences, and choosing an entity narrows the facts.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { groupBy } from "../collections";
import { Claim, Confidence, counted, inWords } from "../parts/claim";
import type { Load } from "../parts/load";
import { Legend, MarkedText, rolesIn } from "../parts/marked-text";
import { Loaded } from "../parts/states";
import { StateBadge } from "../review/state-badge";
import { factHref } from "../route";
import { keyOf, type Term } from "../sparql/terms";
import type { Finding } from "../store/documents";
import type { Mention } from "../store/live";
import { nameOf } from "../store/names";
import type { Span, Text } from "../store/texts";

/** How much is drawn at once: the code points of a long text, and the items of a long list. */
const PORTION = { text: 20_000, list: 200 };

function Portioned<T>({ items, children }: { items: T[]; children: (item: T) => ComponentChildren }) {
  const [count, setCount] = useState(PORTION.list);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && (
        <li>
          <button type="button" class="quiet" onClick={() => setCount(count + PORTION.list)}>
            Show more
          </button>
        </li>
      )}
    </>
  );
}

/** Goes to `focus`, in the portion of the text that holds it. */
function LongText({
  text,
  focus,
  children,
}: {
  text: Text;
  focus?: number;
  children: (place: Span) => ComponentChildren;
}) {
  const around = () => {
    const start =
      focus === undefined || focus < PORTION.text * 0.75
        ? 0
        : Math.min(focus, text.length) - PORTION.text / 4;
    return { start, end: Math.min(text.length, start + PORTION.text) };
  };
  const [place, setPlace] = useState(around);
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (focus !== undefined && (focus < place.start || focus > place.end - PORTION.text / 10))
      setPlace(around());
    const frame = requestAnimationFrame(() =>
      body.current?.querySelector(".cited, .pointed")?.scrollIntoView({ block: "nearest" }),
    );
    return () => cancelAnimationFrame(frame);
  }, [focus]);
  const widen = (words: string, wider: Partial<Span>) => (
    <button type="button" class="quiet" onClick={() => setPlace({ ...place, ...wider })}>
      {words}
    </button>
  );
  return (
    <div class="text" ref={body}>
      {place.start > 0 && widen("Show earlier text", { start: Math.max(0, place.start - PORTION.text) })}
      <p class="prose">{children(place)}</p>
      {place.end < text.length &&
        widen("Show more text", { end: Math.min(text.length, place.end + PORTION.text) })}
    </div>
  );
}

type Props = {
  text: Text;
  mentions: Load<Mention[]>;
  findings: Finding[];
  /** The span that a link to this view points at. */
  pointed?: Span;
  /** Whether the facts are in the store, and so have a view of their own. */
  stored?: boolean;
  /** Shown if there are no facts. */
  children: ComponentChildren;
};

export function Reader({ text, mentions, findings, pointed, stored, children }: Props) {
  const [chosen, setChosen] = useState<Finding>();
  const [entity, setEntity] = useState<Term>();
  const shades = chosen
    ? chosen.citations.filter((citation) => text.has(citation))
    : pointed
      ? [pointed]
      : [];
  const roles = chosen && rolesIn(chosen, chosen.citations);
  const roleOf = (term: Term) => roles?.get(term) ?? (term === entity ? "chosen" : "other");
  const listed = findings.filter(({ s, o }) => !entity || s === entity || o === entity);
  const chooseEntity = (term: Term) => {
    setEntity(term === entity ? undefined : term);
    setChosen(undefined);
  };
  const entities = (all: Mention[]) => (
    <ul class="entities">
      {all.length === 0 && <li class="caption">None of your graph's names is in this text.</li>}
      <Portioned items={[...groupBy(all, ({ entity }) => entity)]}>
        {([term, own]) => (
          <li key={term}>
            <button
              type="button"
              class="chip"
              aria-pressed={term === entity}
              onClick={() => chooseEntity(term)}
            >
              <bdi>{nameOf(term)}</bdi> <small>{own.length}</small>
            </button>
          </li>
        )}
      </Portioned>
    </ul>
  );
  return (
    <div class="reader">
      <div>
        <section aria-label="Text">
          <header>
            <h2>Text</h2>
            {chosen && <Legend bridges={chosen.citations.some(({ bridge }) => bridge)} />}
          </header>
          <LongText text={text} focus={shades[0]?.start}>
            {(place) => (
              <MarkedText
                text={text}
                place={place}
                shades={shades}
                mentions={mentions.value ?? []}
                roleOf={roleOf}
              />
            )}
          </LongText>
        </section>
        <section aria-label="Mentions">
          <header>
            <h2>{mentions.value ? counted(mentions.value.length, "mention") : "Mentions"}</h2>
          </header>
          <Loaded load={mentions} what="the mentions">
            {entities}
          </Loaded>
        </section>
      </div>
      <section aria-label="Facts">
        <header>
          <h2>
            {counted(listed.length, "fact")}
            {entity && ` about ${nameOf(entity)}`}
          </h2>
          {listed.length > 0 && <p class="legend">Choose one to see its sentences</p>}
        </header>
        {findings.length === 0 ? (
          children
        ) : (
          <ol class="facts findings">
            <Portioned items={listed}>
              {(finding) => (
                <li key={keyOf(finding)}>
                  <button
                    type="button"
                    class="row"
                    aria-pressed={finding === chosen}
                    onClick={() => setChosen(finding === chosen ? undefined : finding)}
                  >
                    <Confidence value={finding.confidence} />
                    <Claim triple={finding} />
                    {finding.isCandidate && <StateBadge state="candidate" />}
                    {finding.rule && (
                      <span class="badge" title={finding.rule}>
                        rule
                      </span>
                    )}
                  </button>
                  {stored && (
                    <a href={factHref(finding)} aria-label={`Why: ${inWords(finding)}`}>
                      Why
                    </a>
                  )}
                </li>
              )}
            </Portioned>
          </ol>
        )}
      </section>
    </div>
  );
}
