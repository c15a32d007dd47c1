import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Claim, Confidence } from "../parts/claim";
import { factHref } from "../route";
import { keyOf } from "../sparql/terms";
import type { Listed } from "../store/list";
import { useStates } from "./judging";
import { StateBadge } from "./state-badge";

type Props = {
  facts: Listed[];
  chosen?: Listed;
  choose: (fact: Listed) => void;
  move: (step: number) => void;
  /** Shown under the chosen fact. */
  detail?: ComponentChildren;
};

const ARROWS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** A click chooses a fact, and Enter opens it. Only the chosen one is a tab stop. */
export function FactList({ facts, chosen, choose, move, detail }: Props) {
  const stateOf = useStates(facts);
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current]");
    row?.scrollIntoView({ block: detail && chosen !== facts[0] ? "start" : "nearest" });
    if (!document.activeElement?.closest(".filters, .top, .pager, .verdicts, dialog"))
      row?.focus({ preventScroll: true });
  }, [chosen]);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = ARROWS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    move(step);
  };
  const onClick = (fact: Listed) => (event: MouseEvent) => {
    if (event.detail !== 1 || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(fact);
  };
  return (
    <ol class="facts" aria-label="Facts" ref={list}>
      {facts.map((fact) => (
        <li key={keyOf(fact)}>
          <a
            class={`row ${stateOf(fact) ?? ""}`}
            href={factHref(fact)}
            aria-current={fact === chosen || undefined}
            tabIndex={fact === chosen ? 0 : -1}
            onClick={onClick(fact)}
            onKeyDown={onKeyDown}
          >
            {fact.confidence !== undefined && <Confidence value={fact.confidence} />}
            <Claim triple={fact} />
            {fact.known && <span class="badge">known</span>}
            <StateBadge state={stateOf(fact)} />
          </a>
          {fact === chosen && detail}
        </li>
      ))}
    </ol>
  );
}
