// The first screen: a page of facts, and beside it why the chosen one is there.

import { useEffect } from "preact/hooks";
import { Fact } from "../fact/fact";
import { useObserved } from "../observable";

import { useKeys } from "../parts/keys";
import { useLoad } from "../parts/load";
import { narrow } from "../parts/narrow";
import { Empty, Loaded } from "../parts/states";
import { amend, href, type Params, route } from "../route";
import { keyOf, type Triple } from "../sparql/terms";
import type { Page } from "../store/list";
import { loadTally, type Verdict } from "../store/verdicts";
import { FactList } from "./fact-list";
import { clearFilters, Filters } from "./filters";
import { changes, judge, undone, verdictKeys } from "./judging";
import { usePaging } from "./paging";
import { FILTERS } from "./settings";

function Nothing({
  params,
  storeIsEmpty,
  isFirst,
}: {
  params: Params;
  storeIsEmpty: boolean;
  isFirst: boolean;
}) {
  const filtered = FILTERS.some((name) => params[name]);
  if (storeIsEmpty && params.verdict !== "rejected") {
    return (
      <Empty title="No facts yet">
        Load a graph with names and texts, then <a href={href("jobs")}>start a job</a>. Or{" "}
        <a href={href("try")}>try a text</a> first.
      </Empty>
    );
  }
  if (!isFirst) return <Empty title="No more facts">Press p to go back.</Empty>;
  return filtered ? (
    <Empty title="No fact matches">
      Loosen a filter, or{" "}
      <button type="button" class="link" onClick={clearFilters}>
        reset them all
      </button>
      .
    </Empty>
  ) : (
    <Empty title="Every fact has a verdict">
      See the <a href={href("facts", { verdict: "accepted" })}>accepted</a> and the{" "}
      <a href={href("facts", { verdict: "rejected" })}>rejected</a> ones.
    </Empty>
  );
}

function Position({ page }: { page?: Page }) {
  const tally = useLoad("", loadTally, useObserved(changes)).value;
  const { facts = [], place } = page ?? {};
  const shown = place
    ? `${place.first + 1}–${place.first + facts.length} of ${place.total.toLocaleString("en")}`
    : `${facts.length} on this page`;
  return (
    <span>
      {facts.length > 0 && <strong>{shown}</strong>}{" "}
      {tally && `${tally.accepted} accepted, ${tally.rejected} rejected`}
    </span>
  );
}

export function ReviewView({ params }: { params: Params }) {
  const { load, isTurning, next, previous, isFirst, knowsPrevious } = usePaging(params);
  const inline = useObserved(narrow);
  const facts = load.value?.facts ?? [];
  // This is read from the URL and not from the component, because keys can come faster than it is
  // redrawn.
  const position = () =>
    Math.max(
      0,
      facts.findIndex((fact) => keyOf(fact) === route.value.params.fact),
    );
  const choose = (fact?: Triple) => fact && amend({ fact: keyOf(fact) }, "replace");
  const move = (step: number) =>
    position() + step === facts.length ? next() : choose(facts[position() + step]);
  const give = (verdict?: Verdict) => {
    const fact = facts[position()];
    if (!fact || isTurning()) return;
    judge(fact, verdict);
    if (verdict) move(1);
  };
  useKeys({ ...verdictKeys(give), j: () => move(1), k: () => move(-1), n: next, p: previous });
  useEffect(() =>
    undone.listen(() => choose(facts.find((fact) => undone.value && keyOf(fact) === keyOf(undone.value)))),
  );
  const chosen = facts[position()];
  const detail = chosen && <Fact triple={chosen} give={give} />;
  return (
    <div class="review">
      <h1 class="unseen">Facts</h1>
      <Filters params={params} listed={facts.map(({ p }) => p)} />
      <div class={chosen || !(load.value || load.error) ? "panes" : "panes single"}>
        <section class="list">
          <div class="scroller">
            <Loaded load={load} what="the facts">
              {({ storeIsEmpty }) =>
                chosen ? (
                  <FactList
                    facts={facts}
                    chosen={chosen}
                    choose={choose}
                    move={move}
                    detail={inline && detail}
                  />
                ) : (
                  <Nothing params={params} storeIsEmpty={storeIsEmpty} isFirst={isFirst} />
                )
              }
            </Loaded>
          </div>
          <footer class="pager">
            <Position page={load.value} />
            <button type="button" disabled={isFirst} onClick={previous}>
              {knowsPrevious ? "Previous" : "First"} <kbd>p</kbd>
            </button>
            <button type="button" disabled={!load.value?.more} onClick={next}>
              Next <kbd>n</kbd>
            </button>
          </footer>
        </section>
        {!inline && chosen && <div class="detail">{detail}</div>}
      </div>
    </div>
  );
}
