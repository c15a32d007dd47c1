// What stands in for content that is loading, has failed or is empty.

import type { ComponentChildren } from "preact";
import type { Load } from "./load";

export function Loading({ children }: { children: ComponentChildren }) {
  return (
    <p class="loading" role="status">
      {children}
    </p>
  );
}

export function Failure({ title, message, retry }: { title: string; message: string; retry?: () => void }) {
  return (
    <div class="failure" role="alert">
      <strong>{title}</strong>
      <p>{message}</p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** `what` is a noun, such as "the facts". */
export function Loaded<T>({
  load,
  what,
  children,
}: {
  load: Load<T>;
  what: string;
  children: (value: T) => ComponentChildren;
}) {
  if (load.error)
    return <Failure title={`Could not load ${what}`} message={load.error} retry={load.reload} />;
  return load.value === undefined ? <Loading>Loading {what}…</Loading> : children(load.value);
}
