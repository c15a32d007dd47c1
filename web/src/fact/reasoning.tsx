// The section that draws a fact's reasoning graph.

import { useState } from "preact/hooks";
import { counted } from "../parts/claim";
import { useLoad } from "../parts/load";
import { Failure, Loaded } from "../parts/states";
import { keyOf, type Triple } from "../sparql/terms";
import type { Citation } from "../store/explanation";
import { forgetPathFailure, loadMentions, loadPaths, type Mention } from "../store/live";
import { contains, loadTexts } from "../store/texts";
import { Diagram } from "./diagram";
import { reasoningGraph, type Side, type SidedCitation } from "./graph";

function sideOf({ s, o }: Triple, mentions: Mention[]): Side {
  const [head, tail] = [s, o].map((end) => mentions.some(({ entity }) => entity === end));
  return head === tail ? undefined : head ? "head" : "tail";
}

async function sided(triple: Triple, citation: Citation, signal: AbortSignal): Promise<SidedCitation> {
  const text =
    citation.bridge && (await loadTexts(citation.document, signal)).find((text) => text.has(citation));
  if (!text) return citation;
  const mentions = await loadMentions(citation.document, text, signal);
  return {
    ...citation,
    side:
      sideOf(
        triple,
        mentions.filter((mention) => contains(citation, mention)),
      ) ?? sideOf(triple, mentions),
  };
}

export function Reasoning({ triple, citations }: { triple: Triple; citations: Citation[] }) {
  const key = keyOf(triple);
  const cited = useLoad(key + JSON.stringify(citations), (signal) =>
    Promise.all(citations.map((citation) => sided(triple, citation, signal))),
  );
  const paths = useLoad(key, (signal) => loadPaths(triple, signal));
  const [all, setAll] = useState(false);
  const retry = () => {
    forgetPathFailure();
    paths.reload();
  };
  const draw = (citations: SidedCitation[]) => {
    const { graph, offered, cut, canFold } = reasoningGraph(triple, citations, paths.value ?? [], all);
    return (
      <>
        <Diagram graph={graph} />
        <p class={paths.value ? "caption" : "caption delayed"}>
          {paths.value
            ? `The documents offer ${counted(offered, "path")} for this pair${offered === 0 ? " now" : `, and ${cut === 0 ? "none" : cut} ${cut > 1 ? "were" : "was"} cut`}. `
            : !paths.error && "Looking for other paths. The first time, this reads all documents… "}
          {canFold && (
            <button type="button" class="link" onClick={() => setAll(!all)}>
              {all ? "Draw fewer" : "Draw all paths and bridges"}
            </button>
          )}
        </p>
        {paths.error && (
          <Failure title="Only the paths that counted are drawn" message={paths.error} retry={retry} />
        )}
      </>
    );
  };
  return (
    <section aria-label="Reasoning paths">
      <header>
        <h3>Reasoning paths</h3>
        <p class="legend">
          <span>
            <span class="stroke" /> counted
          </span>
          <span>
            <span class="stroke cut" /> cut: nothing on it is cited
          </span>
        </p>
      </header>
      <Loaded load={cited} what="the paths">
        {draw}
      </Loaded>
    </section>
  );
}
