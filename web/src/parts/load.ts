import { useEffect, useState } from "preact/hooks";

/** While it loads, it has neither a value nor an error. */
export type Load<T> = { value?: T; error?: string; reload: () => void };

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Loads when `key` changes. After a `reload`, or with a new `version`, the old value stays until the new one is there. */
export function useLoad<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  version?: unknown,
): Load<T> {
  const [state, setState] = useState<{ key: string; value?: T; error?: string }>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    const settle = (result: { value?: T; error?: string }) =>
      controller.signal.aborted || setState({ key, ...result });
    (async () => load(controller.signal))().then(
      (value) => settle({ value }),
      (error) => settle({ error: messageOf(error) }),
    );
    return () => controller.abort();
  }, [key, attempt, version]);
  const reload = () => {
    setState((state) => (state?.error ? undefined : state));
    setAttempt((count) => count + 1);
  };
  return state?.key === key ? { ...state, reload } : { reload };
}
