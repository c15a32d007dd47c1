// Loads the page that the URL names, and turns to its neighbours.

import { useRef } from "preact/hooks";
import { messageOf, useLoad } from "../parts/load";
import { complain } from "../parts/notices";
import { amend, type Params, route } from "../route";
import { type Cursor, cursorAfter, hasAnyFact, loadPage } from "../store/list";
import { allWritten, changes } from "./judging";
import { cursorOf, cursorParams, filterOf, pageKey } from "./settings";

/** For each page that was reached by "next", the page before it. The store can only be paged forwards. */
const cameFrom = new Map<string, Cursor>();

export function usePaging(params: Params) {
  const key = pageKey(params);
  const cursor = cursorOf(params);
  const turning = useRef(false);
  const load = useLoad(key, async (signal) => {
    await allWritten();
    const loadedAt = changes.value;
    const page = await loadPage(filterOf(params), cursor, signal);
    return { ...page, loadedAt, storeIsEmpty: page.facts.length === 0 && !(await hasAnyFact(signal)) };
  });
  const next = async () => {
    if (!load.value?.more || turning.current) return;
    turning.current = true;
    try {
      await allWritten();
      const after = cursorParams(
        await cursorAfter(load.value, filterOf(params), cursor, changes.value !== load.value.loadedAt),
      );
      const nextKey = pageKey({ ...params, ...after });
      if (route.value.view !== "facts" || pageKey(route.value.params) !== key) return;
      if (nextKey === key) return load.reload();
      cameFrom.set(nextKey, cursor);
      amend(after);
    } catch (error) {
      complain(`Could not turn the page. ${messageOf(error)}`);
    } finally {
      turning.current = false;
    }
  };
  const isFirst = cursor.from === undefined && cursor.skip === 0;
  const before = cameFrom.get(key);
  const previous = () => isFirst || amend(cursorParams(before ?? { skip: 0 }));
  return {
    load,
    isTurning: () => turning.current,
    next,
    previous,
    isFirst,
    knowsPrevious: isFirst || before !== undefined,
  };
}
