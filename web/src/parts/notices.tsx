// Messages about what an action did. A failure is shown until it is dismissed, even if later actions
// succeed.

import { useEffect } from "preact/hooks";
import { Observable, useObserved } from "../observable";

type Notice = { text: string; undo?: () => void };

const SHOWN_MS = 5000;
const success = new Observable<Notice | undefined>(undefined);
const failures = new Observable<string[]>([]);

export function announce(notice: Notice) {
  success.value = notice;
  setTimeout(() => {
    if (success.value === notice) success.value = undefined;
  }, SHOWN_MS);
}

export function complain(text: string) {
  failures.value = [...failures.value, text];
}

export function Notices({ view }: { view: string }) {
  useEffect(() => {
    success.value = undefined;
  }, [view]);
  const notice = useObserved(success);
  const failed = useObserved(failures);
  const dismiss = () => {
    failures.value = [];
  };
  return (
    <div class="notices">
      {failed.length > 0 && (
        <p class="notice bad" role="alert">
          <span>
            {failed.at(-1)}
            {failed.length > 1 && ` ${failed.length - 1} more failed before it.`}
          </span>
          <button type="button" onClick={dismiss}>
            Dismiss
          </button>
        </p>
      )}
      <div role="status">
        {notice && (
          <p class="notice">
            <span>{notice.text}</span>
            {notice.undo && (
              <button type="button" onClick={notice.undo}>
                Undo <kbd>u</kbd>
              </button>
            )}
          </p>
        )}
      </div>
    </div>
  );
}
