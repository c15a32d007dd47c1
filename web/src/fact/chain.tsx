// Draws a rule chain as a path from one end of the fact to the other. Each step is a premise, which opens
// on a click.

import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { Claim, inWords } from "../parts/claim";
import { factHref } from "../route";
import { keyOf, type Term, type Triple } from "../sparql/terms";
import type { Chain, Premise } from "../store/explanation";
import { nameOf, relationName } from "../store/names";
import { Sentences } from "./sentences";

/**
 * Gives each premise its direction along the path. A triple may be written as the inverse of the rule's
 * relation, so the direction is found from its subject and object.
 */
function walk({ s, o }: Triple, premises: Premise[]) {
  const first = premises[0]?.triple;
  const touches = (end: Term) => first?.s === end || first?.o === end;
  const start = touches(s) || !touches(o) ? s : o;
  let at = start;
  const steps = premises.map((premise, index) => {
    const { triple } = premise;
    // A triple of the user's own may name this end by an alias. The direction is then found from its
    // other end.
    const ahead = Object.values(premises[index + 1]?.triple ?? { s, o });
    const backwards = triple.s !== at && (triple.o === at || ahead.includes(triple.s));
    at = backwards ? triple.s : triple.o;
    return { premise, backwards, to: at };
  });
  return { start, steps };
}

function Opened({ premise: { triple, citations } }: { premise: Premise }) {
  return (
    <div class="premise">
      <p>
        <Claim triple={triple} />
        {citations.length > 0 && <a href={factHref(triple)}>Open this premise</a>}
      </p>
      {citations.length > 0 ? (
        <Sentences triple={triple} citations={citations} />
      ) : (
        <p class="caption">Your own graph states this.</p>
      )}
    </div>
  );
}

/** An `unfolded` chain starts with all its premises open. */
export function ChainDrawing({
  triple,
  chain,
  unfolded,
}: {
  triple: Triple;
  chain: Chain;
  unfolded: boolean;
}) {
  const [opened, setOpened] = useState(chain.premises.map(() => unfolded));
  const { start, steps } = walk(triple, chain.premises);
  const node = (term: Term) => (
    <span
      class={`node ${term === triple.s ? "head" : term === triple.o ? "tail" : "bridge"}`}
      title={nameOf(term)}
    >
      <bdi>{nameOf(term)}</bdi>
    </span>
  );

  return (
    <section aria-label="Rule chain">
      <header>
        <h3>Rule chain</h3>
        <p class="legend">{chain.rule.replace("<-", "←").replaceAll("/", " / ")}</p>
      </header>
      <div class="chain">
        {node(start)}
        {steps.map(({ premise, backwards, to }, index) => (
          <Fragment key={keyOf(premise.triple)}>
            <button
              type="button"
              class={backwards ? "step backwards" : "step"}
              aria-label={`Premise: ${inWords(premise.triple)}`}
              aria-expanded={opened[index]}
              onClick={() => setOpened(opened.with(index, !opened[index]))}
            >
              <span>{relationName(premise.triple.p)}</span>
              <span class="arrow" />
              <small>{premise.citations.length > 0 ? "from the text" : "from your graph"}</small>
            </button>
            {node(to)}
          </Fragment>
        ))}
      </div>
      {chain.premises.map(
        (premise, index) => opened[index] && <Opened key={keyOf(premise.triple)} premise={premise} />,
      )}
    </section>
  );
}
