// Gives verdicts. Each is shown at once, written after the ones before it, and can be undone.

import { useEffect } from "preact/hooks";
import { distinctBy } from "../collections";
import { Observable, useObserved } from "../observable";
import { inWords } from "../parts/claim";
import { messageOf } from "../parts/load";
import { announce, complain } from "../parts/notices";
import { keyOf, type Triple } from "../sparql/terms";
import { whenEnded } from "../store/jobs";
import { loadStandings, type Standing, setVerdict, type Verdict } from "../store/verdicts";

/** A "returning" fact waits for its job to run again. An "absent" triple is neither a fact nor a candidate. */
export type State = Verdict | "undecided" | "candidate" | "returning" | "absent";

/** Counts the times that the store has changed through a verdict. */
export const changes = new Observable(0);

const redraws = new Observable(0);
const standings = new Map<string, Standing>();
const unwritten = new Map<string, { verdict?: Verdict }>();
const returning = new Set<string>();
const watched = new Set<Triple[]>();
const given: { triple: Triple; before?: Verdict }[] = [];
let undoing = 0;
let queue: Promise<unknown> = Promise.resolve();

function enqueue<T>(task: () => Promise<T>): Promise<T> {
  const result = queue.then(task).finally(() => redraws.value++);
  queue = result.catch(() => undefined);
  return result;
}

addEventListener("beforeunload", (event) => unwritten.size + undoing > 0 && event.preventDefault());

export const allWritten = () => queue;

/**
 * Reloads the state of every triple on the screen, because a rejection also withdraws the facts that rested
 * on it.
 */
async function refresh() {
  const triples = distinctBy([...watched].flat(), keyOf);
  const found = triples.length > 0 ? await loadStandings(triples) : [];
  standings.clear();
  for (const [key, standing] of found) standings.set(key, standing);
}

/** A failure here is not reported, because the views' own requests then fail too and show the cause. */
const tryRefresh = () => refresh().catch(() => standings.clear());

async function write(triple: Triple, verdict?: Verdict) {
  const key = keyOf(triple);
  const result = await setVerdict(triple, verdict);
  // Without a verdict, only the store knows whether it is a fact, a candidate or neither.
  if (verdict) standings.set(key, { isFact: verdict === "accepted", isCandidate: false, verdict });
  else standings.delete(key);
  if (result.rerun.length > 0) {
    returning.add(key);
    const ended = async () => {
      await tryRefresh();
      returning.delete(key);
      changes.value++;
    };
    whenEnded(result.rerun)
      .catch(() => undefined)
      .then(() => enqueue(ended));
  }
  if (unwritten.size <= 1) await tryRefresh();
  changes.value++;
  return result;
}

const stillAway = (before: Verdict | undefined, verdict: Verdict | undefined, rerun: unknown[]) =>
  before !== "rejected" || verdict
    ? ""
    : rerun.length > 0
      ? " Its job runs again to bring it back."
      : " Run its job to bring it back.";

export function judge(triple: Triple, verdict?: Verdict) {
  const key = keyOf(triple);
  const intent = { verdict };
  unwritten.set(key, intent);
  redraws.value++;
  enqueue(async () => {
    try {
      const { before, rerun } = await write(triple, verdict);
      if (before === verdict) return;
      given.push({ triple, before });
      const done = verdict === "accepted" ? "Accepted" : verdict === "rejected" ? "Rejected" : "Cleared";
      announce({ text: `${done}: ${inWords(triple)}.${stillAway(before, verdict, rerun)}`, undo });
    } catch (error) {
      complain(`The verdict on “${inWords(triple)}” was not saved. ${messageOf(error)}`);
    } finally {
      if (unwritten.get(key) === intent) unwritten.delete(key);
    }
  });
}

/** The triple whose verdict was last taken back. */
export const undone = new Observable<Triple | undefined>(undefined);

export function undo() {
  undoing++;
  enqueue(async () => {
    const last = given.at(-1);
    if (!last)
      return announce({
        text: "There is nothing to undo. To lift an older verdict, choose its fact and press c.",
      });
    try {
      const { before, rerun } = await write(last.triple, last.before);
      given.pop();
      undone.value = last.triple;
      announce({ text: `Undone: ${inWords(last.triple)}.${stillAway(before, last.before, rerun)}` });
    } catch (error) {
      complain(`The verdict on “${inWords(last.triple)}” was not undone. ${messageOf(error)}`);
    }
  }).finally(() => undoing--);
}

/** A triple's state, or undefined until it has been loaded. */
function stateOf(triple: Triple): State | undefined {
  const key = keyOf(triple);
  const standing = standings.get(key);
  const { verdict } = unwritten.get(key) ?? standing ?? {};
  if (verdict || !standing) return verdict;
  if (standing.isFact) return "undecided";
  if (standing.isCandidate) return "candidate";
  return returning.has(key) || unwritten.has(key) ? "returning" : "absent";
}

/** Keeps the states of these triples up to date for as long as they are drawn. */
export function useStates(triples: Triple[]): typeof stateOf {
  useObserved(redraws);
  useEffect(() => {
    watched.add(triples);
    if (triples.some((triple) => !standings.has(keyOf(triple))) || watched.size === 1) enqueue(tryRefresh);
    return () => void watched.delete(triples);
  }, [triples.map(keyOf).join()]);
  return stateOf;
}

/** A key that is held down gives one verdict, not a page of them. */
export function verdictKeys(give: (verdict?: Verdict) => void) {
  const once = (action: () => void) => (event: KeyboardEvent) => event.repeat || action();
  return {
    a: once(() => give("accepted")),
    r: once(() => give("rejected")),
    c: once(() => give()),
    u: once(undo),
  };
}
