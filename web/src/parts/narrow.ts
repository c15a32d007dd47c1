import { Observable } from "../observable";

const query = matchMedia("(max-width: 899px)");

/** Whether the window has room for one column only. The styles use the same width. */
export const narrow = new Observable(query.matches);

query.addEventListener("change", () => {
  narrow.value = query.matches;
});
