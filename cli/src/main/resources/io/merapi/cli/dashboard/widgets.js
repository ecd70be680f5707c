// The pieces that several panels are made of.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { percent } from "./format.js";
import { jobId, jobName, stateOf } from "./jobs.js";
import { link } from "./url-state.js";

/** @import {Children} from "./dom.js" */
/** @import {Job} from "./types.js" */

/**
 * A titled part of the page.
 *
 * @param {{id: string, title: string, hint?: Children, controls?: Children}} heading
 * @param {...Children} body
 */
export function panel({ id, title, hint, controls }, ...body) {
  return h("section", { id, class: "panel", "aria-labelledby": `${id}-title`, tabindex: -1 },
    h("div", { class: "panel-heading" },
      h("h2", { id: `${id}-title` }, title),
      h("p", { class: "soft" }, hint),
      controls),
    body);
}

/**
 * A table whose rows turn into blocks of labelled values in a narrow panel, where the first cell is the block's title.
 * A column's class may be `number`, `gauge` for a bar, or `prose` for text that wraps and takes the spare width.
 *
 * @param {{title: string, class?: string}[]} columns
 * @param {{key: string, class?: string, cells: Children[]}[]} rows
 */
export function table(columns, rows) {
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)))),
    h("tbody", {}, rows.map((row) => h("tr", { key: row.key, class: row.class },
      row.cells.map((cell, index) => h("td", { class: columns[index].class, "data-label": columns[index].title }, cell))))));
}

/**
 * What a panel says when it has no rows.
 *
 * @param {...Children} text
 */
export const emptyNote = (...text) => h("p", { key: "empty", class: "empty" }, text);

/**
 * Coloured parts side by side, with an optional mark at an amount. The amounts must also be given in text.
 *
 * @param {{colour: string, amount: number}[]} parts
 * @param {number} whole
 * @param {number} [mark]
 */
export function bar(parts, whole, mark) {
  return h("div", { class: "bar", "aria-hidden": "true" },
    parts.filter((part) => part.amount > 0).map((part) =>
      h("span", { style: { width: percent(part.amount, whole), background: part.colour } })),
    mark !== undefined && h("i", { style: { left: percent(mark, whole) } }));
}

/** @param {string} colour */
export const swatch = (colour) => h("span", { class: "swatch", style: { background: colour } });

/**
 * A queue's colour and name.
 *
 * @param {string} queue
 */
export const queueName = (queue) => h("span", { class: "queue-name" }, swatch(queueColour(queue)), queue);

/**
 * A job's whole name, as a link to its view.
 *
 * @param {Job} job
 */
export function jobLink(job) {
  return link({ job: jobId(job) }, { class: "job-name" },
    h("span", { class: "soft" }, `${job.namespace}/`), h("wbr"), jobName(job));
}

/**
 * Small print after a name. Empty texts are left out.
 *
 * @param {...(string | undefined)} texts
 */
export const asides = (...texts) => texts.map((text) => text && [" ", h("span", { class: "aside" }, text)]);

/**
 * A job's state, by colour and word.
 *
 * @param {Job} job
 */
export const stateBadge = (job) => h("span", { class: `badge ${stateOf(job).toLowerCase()}` }, stateOf(job));
