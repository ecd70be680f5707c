// What the reader must know to trust the page.

import { isLost } from "./connection.js";
import { h } from "./dom.js";

/**
 * The notes that stay in view when the page is scrolled.
 *
 * @param {import("./types.js").State | undefined} state
 */
export function notes(state) {
  const texts = isLost() ? ["This is out of date: kubectl merapi dashboard does not answer."] : (state?.notes ?? []);
  return texts.map((text) => h("p", { class: "note" }, text));
}
