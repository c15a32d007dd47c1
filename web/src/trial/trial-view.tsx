// Paste a text to see its facts. Nothing is written.

import { useEffect, useState } from "preact/hooks";
import { Reader } from "../documents/reader";
import { useLoad } from "../parts/load";
import { Empty, Loaded } from "../parts/states";
import type { Params } from "../route";
import { bytesOf, MOST_TEXT_BYTES } from "../store/live";
import { Text } from "../store/texts";
import { tryText } from "../store/trial";

function Result({ text }: { text: string }) {
  const load = useLoad(text, (signal) => tryText(text, signal));
  return (
    <Loaded load={load} what="the text's facts">
      {({ mentions, findings }) => (
        <Reader text={new Text(text)} mentions={{ ...load, value: mentions }} findings={findings}>
          <Empty title="No facts in this text">
            A fact needs an entity that your graph has a name for, and another one, a date or a number. Add
            names with <code>rdfs:label</code>.
          </Empty>
        </Reader>
      )}
    </Loaded>
  );
}

/**
 * The text to read. A pasted one may be private, so it stays out of the URL, which browsers list,
 * suggest and synchronise. The tab's own state still has it after a reload.
 */
function useText(params: Params): [string, (text: string) => void] {
  const opening = (): string => history.state?.text ?? params.text ?? "";
  const [text, setText] = useState(opening);
  useEffect(() => setText(opening()), [params]);
  const keep = (text: string) => {
    history.replaceState({ text }, "");
    setText(text);
  };
  return [text, keep];
}

export function TrialView({ params }: { params: Params }) {
  const [text, keep] = useText(params);
  const [draft, setDraft] = useState(text);
  useEffect(() => setDraft(text), [text]);
  const tooLong = bytesOf(draft) > MOST_TEXT_BYTES;
  const submit = (event: Event) => {
    event.preventDefault();
    if (!tooLong) keep(draft.trim() && draft);
  };
  return (
    <div class="sheet wide">
      <header class="heading">
        <div>
          <h1>Try a text</h1>
          <p class="caption">
            relweave finds your graph's names in it, and reads how they are related. Nothing is written.
          </p>
        </div>
      </header>
      <form class="trial" onSubmit={submit}>
        <textarea
          class="prose"
          aria-label="Text to read"
          placeholder="Paste an English text that names entities of your graph."
          rows={text ? 4 : 10}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
        />
        <div class="actions">
          <button type="submit" class="primary" disabled={tooLong || !draft.trim()}>
            Read it <kbd>Ctrl Enter</kbd>
          </button>
          {tooLong && (
            <span class="bad" role="alert">
              This is more than {MOST_TEXT_BYTES / 1024} KiB. Shorten it, or load it as a document and start a
              job.
            </span>
          )}
        </div>
      </form>
      {text && <Result text={text} />}
    </div>
  );
}
