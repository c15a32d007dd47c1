// The SPARQL view. A URL fills the editor but never runs it, since a link can come from anyone.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { stored } from "shared-files";
import { Observable, useObserved } from "../observable";
import { messageOf, useLoad } from "../parts/load";
import { Failure, Loaded, Loading } from "../parts/states";
import { amend, href, type Params } from "../route";
import { beside } from "../sparql/client";
import type * as CodeMirror from "./codemirror";
import { Results } from "./results";
import { isUpdate, type Outcome, run } from "./run";

const QUERIES = new Map(Object.entries(stored));
const OPENING = "SELECT ?s ?p ?o\nWHERE {\n  GRAPH rw:facts { ?s ?p ?o }\n}\nLIMIT 100\n";

/** The editor's text, which outlasts a visit to another view. */
const draft = new Observable(OPENING);

function write(text: string) {
  draft.value = text;
}

type Props = { library: typeof CodeMirror; onRun: () => void };

function Editor({ library, onRun }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const latestRun = useRef(onRun);
  latestRun.current = onRun;
  useLayoutEffect(() => {
    if (!host.current) return;
    const editor = library.mount(host.current, write, () => latestRun.current());
    editor.setText(draft.value);
    const stop = draft.listen(() => editor.setText(draft.value));
    return () => {
      stop();
      editor.destroy();
    };
  }, []);
  return <div class="editor" ref={host} />;
}

export function EditorView({ params }: { params: Params }) {
  const library = useLoad("", (): Promise<typeof CodeMirror> => import(beside("editor.js")));
  const opened = params.query ?? QUERIES.get(params.stored ?? "");
  const text = useObserved(draft);
  useLayoutEffect(() => write(opened ?? draft.value), [opened]);
  const [state, setState] = useState<{ running?: AbortController; outcome?: Outcome; error?: string }>({});
  const start = () => {
    if (state.running) return;
    const running = new AbortController();
    if (draft.value !== opened) amend({ query: draft.value, stored: undefined });
    setState({ running });
    run(draft.value, running.signal).then(
      (outcome) => setState({ outcome }),
      (error) => setState(running.signal.aborted ? {} : { error: messageOf(error) }),
    );
  };
  return (
    <div class="sheet wide">
      <header class="heading">
        <h1>SPARQL</h1>
      </header>
      <div class="workbench">
        <nav aria-label="Stored queries">
          <h2>Stored queries</h2>
          {[...QUERIES].map(([name, query]) => (
            <a
              key={name}
              href={href("sparql", { stored: name })}
              title={query.match(/^# (.*)/)?.[1]}
              aria-current={query === text || undefined}
              onClick={() => write(query)}
            >
              {name}
            </a>
          ))}
        </nav>
        <div>
          <Loaded load={library} what="the editor">
            {(library) => <Editor library={library} onRun={start} />}
          </Loaded>
          <div class="actions">
            <button type="button" class="primary" onClick={start}>
              {isUpdate(text) ? "Run update" : "Run query"} <kbd>Ctrl Enter</kbd>
            </button>
            {state.running && !isUpdate(text) && (
              <button type="button" onClick={() => state.running?.abort()}>
                Stop waiting
              </button>
            )}
            <span class="caption">Declared already: rw, wdt, schema, dbo, oa, prov, rdf, rdfs, xsd</span>
          </div>
          {state.running && <Loading>Running…</Loading>}
          {state.error && <Failure title="The request failed" message={state.error} />}
          {state.outcome && <Results outcome={state.outcome} />}
        </div>
      </div>
    </div>
  );
}
