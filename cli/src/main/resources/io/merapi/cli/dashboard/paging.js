// Long lists show their first rows, and more on request. No panel scrolls by itself, which is awkward on a phone.

import { h } from "./dom.js";
import { redraw } from "./redraw.js";

const MORE_ROWS = 100;

/** @type {Map<string, number>} */
const extraRows = new Map();

/**
 * The rows to show of a list, and the controls to put below them.
 *
 * @template T
 * @param {string} list a name that no other list has
 * @param {T[]} all
 * @param {number} atFirst
 */
export function paged(list, all, atFirst) {
  const extra = extraRows.get(list) ?? 0;
  const rows = all.slice(0, atFirst + extra);
  const more = Math.min(MORE_ROWS, all.length - rows.length);
  /** @param {number} count */
  const show = (count) => {
    extraRows.set(list, count);
    redraw();
  };
  // One button serves both ways, so that it keeps the focus when the last rows appear.
  const pager = all.length > atFirst && h("p", { key: "pager", class: "pager" },
    h("button", { type: "button", onclick: () => show(more ? extra + MORE_ROWS : 0) }, more ? `Show ${more} more` : "Show fewer"),
    h("span", { class: "soft" }, `${rows.length} of ${all.length}`));
  return { rows, pager };
}
