// What the reader must know to trust the page.

import { delay, outage } from "./connection.js";
import { h } from "./dom.js";
import { duration, moment } from "./format.js";

/**
 * The notes that stay in view when the page is scrolled.
 *
 * @param {import("./types.js").State | undefined} state
 */
export const notes = (state) => [outageNote(), delayNote(), notesOnRights(state?.notes ?? [])];

function outageNote() {
  const lost = outage();
  if (!lost) return null;
  const { since, age = 0, why } = lost;
  return h("p", { id: "outage", class: "note" },
    h("strong", {}, since === undefined ? "Nothing to show yet" : `Out of date since ${moment(since, since + age)}`),
    since !== undefined && ago(age),
    `: ${why.replace(/\.$/, "")}. Trying again.`);
}

function delayNote() {
  const late = delay();
  return late && h("p", { id: "delay", class: "note" },
    h("strong", {}, `As of ${moment(late.since, late.since + late.age)}`), ago(late.age),
    ": kubectl merapi dashboard is still computing a newer state.");
}

/**
 * A screen reader would read the note again each time that the age changes.
 *
 * @param {number} age
 */
const ago = (age) => h("span", { "aria-hidden": "true" }, ` (${duration(age)} ago)`);

/**
 * All but the first note are folded, since together they would fill a phone's window.
 *
 * @param {string[]} texts
 */
function notesOnRights([first, ...more]) {
  if (!more.length) return first && h("p", { id: "rights", class: "note" }, first);
  return h("details", { id: "rights", class: "note" }, h("summary", {}, first), more.map((text) => h("p", {}, text)));
}
