// One fact, or one premise, by itself.

import { useKeys } from "../parts/keys";
import { useLoad } from "../parts/load";
import { Loaded } from "../parts/states";
import { judge, verdictKeys } from "../review/judging";
import { type Params, paramTerm } from "../route";
import { iri, type Triple } from "../sparql/terms";
import { learn } from "../store/names";
import type { Verdict } from "../store/verdicts";
import { Fact } from "./fact";

async function tripleOf({ s, p, o }: Params, signal: AbortSignal): Promise<Triple> {
  if (!s || !p || !o) throw new Error("This address names no fact. Choose one under Facts.");
  const triple = { s: iri(s), p: iri(p), o: paramTerm(o) };
  await learn(Object.values(triple), signal);
  return triple;
}

export function FactView({ params }: { params: Params }) {
  const load = useLoad(JSON.stringify(params), (signal) => tripleOf(params, signal));
  const give = (verdict?: Verdict) => load.value && judge(load.value, verdict);
  useKeys(verdictKeys(give));
  return (
    <div class="sheet">
      <Loaded load={load} what="the fact">
        {(triple) => <Fact triple={triple} give={give} />}
      </Loaded>
    </div>
  );
}
