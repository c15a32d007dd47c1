// A triple, the buttons for its verdict, and why it is there.

import { useLayoutEffect, useRef } from "preact/hooks";
import { useObserved } from "../observable";
import { Address, Confidence } from "../parts/claim";
import { useLoad } from "../parts/load";
import { Legend } from "../parts/marked-text";
import { Loaded } from "../parts/states";
import { changes, type State, useStates } from "../review/judging";
import { StateBadge } from "../review/state-badge";
import { href, termParam } from "../route";
import { keyOf, type Term, type Triple, textOf } from "../sparql/terms";
import { type Explanation, loadExplanation } from "../store/explanation";
import { nameOf, relationName } from "../store/names";
import type { Verdict } from "../store/verdicts";
import { ChainDrawing } from "./chain";
import { Reasoning } from "./reasoning";
import { Sentences } from "./sentences";

/** What a curator should know before reading on. */
function remark({ supports, citations, chains, needsChain }: Explanation, state?: State): string | undefined {
  if (state === "rejected")
    return "Rejected. No job writes it while this verdict stands. Clear the verdict to bring it back.";
  if (state === "returning") return "Its job is running again, and will bring it back.";
  if (supports.length === 0) {
    return citations.length > 0
      ? "This is a premise of a rule chain, and is neither a fact nor a candidate itself."
      : "relweave has no support for this triple. If it was withdrawn, the next run of its job may bring it back.";
  }
  if (citations.length > 0)
    return needsChain ? "Its sentences are not enough alone: it needs the rule chain too." : undefined;
  return chains.length > 0
    ? "No sentence states it. It follows from a rule chain."
    : "It stands on a person's acceptance alone.";
}

function Sources({ triple, explanation }: { triple: Triple; explanation: Explanation }) {
  return (
    <dl class="sources">
      {explanation.supports.map(({ job, model, graph, confidence }) => (
        <div key={`${job} ${confidence}`}>
          <dt>{job ? "Job" : "Verdict"}</dt>
          <dd>
            {job ? <a href={href("facts", { job: textOf(job) })}>{nameOf(job)}</a> : "accepted"}, confidence{" "}
            {confidence}
            {model && `, model ${model}`}
            {graph && `, for the graph ${textOf(graph)}`}
          </dd>
        </div>
      ))}
      {Object.entries({ Head: triple.s, Relation: triple.p, Tail: triple.o }).map(([name, term]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Address term={term} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Why({ triple, explanation, state }: { triple: Triple; explanation: Explanation; state?: State }) {
  const { citations, chains, conflicts } = explanation;
  const words = remark(explanation, state);
  return (
    <>
      {state === "candidate" && (
        <p class="remark">A candidate: the model is not sure of it. It becomes a fact if you accept it.</p>
      )}
      {words && <p class="remark">{words}</p>}
      {conflicts.length > 0 && (
        <p class="remark bad">Your graph has another value: {conflicts.map(nameOf).join(", ")}.</p>
      )}
      {citations.length > 0 && (
        <>
          <section aria-label="Sentences">
            <header>
              <h3>Sentences</h3>
              <Legend bridges={citations.some(({ bridge }) => bridge)} />
            </header>
            <Sentences triple={triple} citations={citations} />
          </section>
          <Reasoning triple={triple} citations={citations} />
        </>
      )}
      {chains.map((chain, index) => (
        <ChainDrawing
          key={chain.premises.map((premise) => keyOf(premise.triple)).join()}
          triple={triple}
          chain={chain}
          unfolded={citations.length === 0 && index === 0}
        />
      ))}
      <Sources triple={triple} explanation={explanation} />
    </>
  );
}

function End({ term, side }: { term: Term; side: string }) {
  return (
    <a
      class={side}
      href={href("facts", { entity: termParam(term), verdict: "standing" })}
      title="List its facts"
    >
      <bdi>{nameOf(term)}</bdi>
    </a>
  );
}

type Give = (verdict?: Verdict) => void;

function VerdictButtons({ state, give }: { state?: State; give: Give }) {
  const button = (verdict: Verdict, words: string, key: string) => (
    <button
      type="button"
      class={words.toLowerCase()}
      aria-pressed={state === verdict}
      onClick={() => give(verdict)}
    >
      {words} <kbd>{key}</kbd>
    </button>
  );
  return (
    <div class="verdicts">
      {(state === "accepted" || state === "rejected") && (
        <button type="button" class="quiet" onClick={() => give()}>
          Clear <kbd>c</kbd>
        </button>
      )}
      {button("accepted", "Accept", "a")}
      {button("rejected", "Reject", "r")}
    </div>
  );
}

export function Fact({ triple, give }: { triple: Triple; give: Give }) {
  const key = keyOf(triple);
  const state = useStates([triple])(triple);
  const load = useLoad(key, (signal) => loadExplanation(triple, signal), useObserved(changes));
  const surest = load.value?.supports[0];
  const article = useRef<HTMLElement>(null);
  useLayoutEffect(() => void article.current?.closest(".detail")?.scrollTo(0, 0), [key]);
  return (
    <article class="fact" ref={article}>
      <header>
        <div>
          <h2>
            <End term={triple.s} side="head" /> <bdi class="relation">{relationName(triple.p)}</bdi>{" "}
            <End term={triple.o} side="tail" />
          </h2>
          <p class="standing">
            {surest && <Confidence value={surest.confidence} />}
            {surest?.job && (
              <span class="badge">{load.value?.known ? "known to your graph" : "new to your graph"}</span>
            )}
            {state !== "absent" && <StateBadge state={state} />}
          </p>
        </div>
        <VerdictButtons state={state} give={give} />
      </header>
      <Loaded load={load} what="the evidence">
        {(explanation) => <Why key={key} triple={triple} explanation={explanation} state={state} />}
      </Loaded>
    </article>
  );
}
