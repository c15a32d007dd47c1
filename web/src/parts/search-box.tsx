import { useEffect, useRef } from "preact/hooks";
import { leaveField, useKeys } from "./keys";

const PAUSE_MS = 300;

type Props = { label: string; value?: string; onSearch: (text: string) => void };

/**
 * Searches when the typing pauses. The key `/` focuses it, and Enter leaves it so that the view's
 * shortcuts work again.
 */
export function SearchBox({ label, value = "", onSearch }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  useKeys({ "/": () => input.current?.select() });
  useEffect(() => {
    if (input.current && timer.current === undefined) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const search = () => {
    clearTimeout(timer.current);
    timer.current = undefined;
    onSearch(input.current?.value ?? "");
  };
  return (
    <input
      ref={input}
      class="search"
      type="search"
      aria-label={label}
      placeholder={`${label}  ( / )`}
      onInput={() => {
        clearTimeout(timer.current);
        timer.current = setTimeout(search, PAUSE_MS);
      }}
      onKeyDown={(event) => {
        if (event.key !== "Enter") return;
        search();
        leaveField(event.currentTarget);
      }}
    />
  );
}
