// The frame around every view.

import type { FunctionComponent } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { DocumentView } from "./documents/document-view";
import { DocumentsView } from "./documents/documents-view";
import { EditorView } from "./editor/editor-view";
import { FactView } from "./fact/fact-view";
import { JobsView } from "./jobs/jobs-view";
import { useObserved } from "./observable";
import { Help } from "./parts/help";
import { Notices } from "./parts/notices";
import { Empty } from "./parts/states";
import { ReviewView } from "./review/review-view";
import { href, type Params, route } from "./route";
import { TrialView } from "./trial/trial-view";

/** A view that is `under` another has no tab of its own. */
const VIEWS = new Map<string, { title: string; under?: string; View: FunctionComponent<{ params: Params }> }>(
  [
    ["facts", { title: "Facts", View: ReviewView }],
    ["fact", { title: "Fact", under: "facts", View: FactView }],
    ["documents", { title: "Documents", View: DocumentsView }],
    ["document", { title: "Document", under: "documents", View: DocumentView }],
    ["jobs", { title: "Jobs", View: JobsView }],
    ["try", { title: "Try a text", View: TrialView }],
    ["sparql", { title: "SPARQL", View: EditorView }],
  ],
);

export function App() {
  const { view, params } = useObserved(route);
  const current = VIEWS.get(view);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${current?.title ?? "Not found"} · relweave`;
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [view]);
  const tabs = [...VIEWS].filter(([, { under }]) => !under);
  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="icon.svg" alt="" width="22" height="22" />
          relweave
        </span>
        <nav aria-label="Views">
          {tabs.map(([name, { title }]) => (
            <a
              key={name}
              href={href(name)}
              aria-current={name === (current?.under ?? view) ? "page" : undefined}
            >
              {title}
            </a>
          ))}
        </nav>
        <Help />
      </header>
      <main key={view} ref={main} tabIndex={-1}>
        {current ? (
          <current.View params={params} />
        ) : (
          <Empty title="There is no such view">
            Go to the <a href={href("facts")}>list of facts</a>.
          </Empty>
        )}
      </main>
      <Notices view={view} />
    </>
  );
}
