import { useRef } from "preact/hooks";
import { useKeys } from "./keys";

const KEYS: [string[], string][] = [
  [["j", "k"], "Next and previous fact. So do the arrows, in the list"],
  [["a"], "Accept, and go on"],
  [["r"], "Reject, and go on"],
  [["u"], "Undo the last verdict"],
  [["c"], "Clear this fact's verdict"],
  [["Enter"], "Open the fact by itself"],
  [["n", "p"], "Next and previous page"],
  [["/"], "Search. Enter returns to the list"],
  [["Esc"], "Leave the filters"],
  [["Ctrl", "Enter"], "Run a query, or read a text"],
  [["?"], "Show these keys"],
];

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const open = () => dialog.current?.showModal();
  useKeys({ "?": open });
  return (
    <>
      <button type="button" class="quiet" onClick={open}>
        Keys <kbd>?</kbd>
      </button>
      <dialog ref={dialog} aria-labelledby="keys-title">
        <header>
          <h2 id="keys-title">Keys</h2>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </header>
        <dl>
          {KEYS.map(([keys, meaning]) => (
            <div key={meaning}>
              <dt>
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
        <a href="licences.txt">Third-party licences</a>
      </dialog>
    </>
  );
}
