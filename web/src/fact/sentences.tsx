// The cited sentences, each in its document.

import { groupBy } from "../collections";
import { useLoad } from "../parts/load";
import { MarkedText, type Role, rolesIn } from "../parts/marked-text";
import { Loaded } from "../parts/states";
import { documentHref } from "../route";
import type { Term, Triple } from "../sparql/terms";
import type { Citation } from "../store/explanation";
import { loadMentions } from "../store/live";
import { nameOf } from "../store/names";
import { loadTexts, type Span, type Text } from "../store/texts";

/** The code points that are shown before and after a sentence. */
const CONTEXT = 140;

/** The spans to show: each sentence with some whole words around it. Spans that touch are merged. */
function excerpts(text: Text, sentences: Span[]): Span[] {
  const found: Span[] = [];
  for (const sentence of sentences.toSorted((a, b) => a.start - b.start)) {
    let [start, end] = [Math.max(0, sentence.start - CONTEXT), Math.min(text.length, sentence.end + CONTEXT)];
    while (start > 0 && start < sentence.start && text.slice(start - 1, start).trim()) start++;
    while (end < text.length && end > sentence.end && text.slice(end, end + 1).trim()) end--;
    const last = found.at(-1);
    if (last && start <= last.end + CONTEXT / 2) last.end = Math.max(last.end, end);
    else found.push({ start, end });
  }
  return found;
}

type Props = { document: Term; citations: Citation[]; roles: Map<Term, Role> };

function Excerpts({ document, text, citations, roles }: Props & { text: Text }) {
  const mentions = useLoad(document + text.whole, (signal) => loadMentions(document, text, signal));
  return (
    <>
      {excerpts(text, citations).map((place) => (
        <blockquote key={place.start} class="prose">
          {place.start > 0 && "… "}
          <MarkedText
            text={text}
            place={place}
            shades={citations}
            mentions={mentions.value ?? []}
            roleOf={(entity) => roles.get(entity)}
          />
          {place.end < text.length && " …"}
        </blockquote>
      ))}
      {mentions.error && (
        <Loaded load={mentions} what="the mentions">
          {() => null}
        </Loaded>
      )}
    </>
  );
}

function Source({ document, citations, roles }: Props) {
  const load = useLoad(document, (signal) => loadTexts(document, signal));
  const inText = (texts: Text[]) =>
    [...groupBy(citations, (citation) => texts.find((text) => text.has(citation)))].map(([text, own]) =>
      text ? (
        <Excerpts key={text.whole} document={document} text={text} citations={own} roles={roles} />
      ) : (
        <div key="changed">
          <p class="remark">
            The document has changed since this was cited. Run the job again to bring the fact up to date.
          </p>
          {own.map(({ quote }) => (
            <blockquote key={quote} class="prose">
              {quote}
            </blockquote>
          ))}
        </div>
      ),
    );
  return (
    <figure class="source">
      <figcaption>
        <a href={documentHref(document, citations[0])}>{nameOf(document)}</a>
      </figcaption>
      <Loaded load={load} what="the text">
        {inText}
      </Loaded>
    </figure>
  );
}

export function Sentences({ triple, citations }: { triple: Triple; citations: Citation[] }) {
  const roles = rolesIn(triple, citations);
  return (
    <>
      {[...groupBy(citations, ({ document }) => document)].map(([document, own]) => (
        <Source key={document} document={document} citations={own} roles={roles} />
      ))}
    </>
  );
}
