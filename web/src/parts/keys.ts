import { useLayoutEffect, useRef } from "preact/hooks";

/** Handles single keys anywhere on the page, except where they are being typed into something. */
export function useKeys(handlers: Record<string, (event: KeyboardEvent) => void>) {
  const latest = useRef(handlers);
  latest.current = handlers;
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const [target] = event.composedPath();
      const typing =
        target instanceof Element && target.closest("input, textarea, select, dialog, [contenteditable]");
      const handler = latest.current[event.key];
      if (!handler || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      handler(event);
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

/** Takes the focus from a control, so that the view's shortcuts work again. */
export function leaveField(field: Element) {
  const main = field.closest("main");
  (main?.querySelector<HTMLElement>(".row[aria-current]") ?? main)?.focus();
}
