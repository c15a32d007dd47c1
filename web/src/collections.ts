/** The items by their key, in the order in which the keys first occur. */
export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return groups;
}

/** The first item of each key. */
export const distinctBy = <T>(items: Iterable<T>, key: (item: T) => unknown) =>
  [...groupBy(items, key).values()].map(([first]) => first);

export const distinct = <T>(items: Iterable<T | undefined>) =>
  [...new Set(items)].filter((item) => item !== undefined);
