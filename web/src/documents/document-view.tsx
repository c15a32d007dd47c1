// A document, its mentions and the facts that came from it.

import { Address } from "../parts/claim";
import { useLoad } from "../parts/load";
import { Empty, Loaded } from "../parts/states";
import { amend, href, type Params } from "../route";
import { iri, type Term, textOf } from "../sparql/terms";
import { type Finding, loadFindings } from "../store/documents";
import { loadMentions } from "../store/live";
import { learn, nameOf } from "../store/names";
import { loadTexts, type Text } from "../store/texts";
import { Reader } from "./reader";

async function loadDocument(address: string | undefined, signal: AbortSignal) {
  if (!address) throw new Error("This address names no document. Choose one under Documents.");
  const document = iri(address);
  const [texts, findings] = await Promise.all([
    loadTexts(document, signal),
    loadFindings(document, signal),
    learn([document], signal),
  ]);
  return { document, texts, findings };
}

type Props = { document: Term; texts: Text[]; findings: Finding[]; params: Params };

function Content({ document, texts, findings, params }: Props) {
  const cited = (text: Text) =>
    findings.some(({ citations }) => citations.some((citation) => text.has(citation)));
  const text = texts[Number(params.text) - 1] ?? texts.find(cited) ?? texts[0];
  const mentions = useLoad(document + text?.whole, async (signal) => {
    const found = text ? await loadMentions(document, text, signal) : [];
    await learn(
      found.map(({ entity }) => entity),
      signal,
    );
    return found;
  });
  const [, start, end] = params.at?.match(/^(\d+)-(\d+)$/) ?? [];
  return (
    <>
      <header class="heading">
        <div>
          <h1>{nameOf(document)}</h1>
          <Address term={document} />
        </div>
        {text && texts.length > 1 && (
          <select
            aria-label="Text"
            value={texts.indexOf(text) + 1}
            onChange={(event) => amend({ text: event.currentTarget.value, at: undefined })}
          >
            {texts.map((text, index) => (
              <option key={text.whole} value={index + 1}>
                Text {index + 1}: {text.slice(0, 30)}…
              </option>
            ))}
          </select>
        )}
        {findings.length > 0 && (
          <a class="button" href={href("facts", { document: textOf(document) })}>
            Review its facts
          </a>
        )}
      </header>
      {text ? (
        <Reader
          key={text.whole}
          text={text}
          mentions={mentions}
          findings={findings}
          pointed={end ? { start: Number(start), end: Number(end) } : undefined}
          stored
        >
          <Empty title="No facts came from it">
            If no job has read it yet, <a href={href("jobs")}>start one</a>.
          </Empty>
        </Reader>
      ) : (
        <Empty title="The store has no text for this document">
          It may have been deleted. See the <a href={href("documents")}>documents that it has</a>.
        </Empty>
      )}
    </>
  );
}

export function DocumentView({ params }: { params: Params }) {
  const load = useLoad(params.iri ?? "", (signal) => loadDocument(params.iri, signal));
  return (
    <div class="sheet wide">
      <Loaded load={load} what="the document">
        {(loaded) => <Content {...loaded} params={params} />}
      </Loaded>
    </div>
  );
}
