// The pieces of the panels that fetch their own data: nodes, GPUs, usage and the view of a job.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { link } from "./url-state.js";
import { bar, emptyNote, queueName } from "./widgets.js";

/**
 * @typedef {object} Gauge Gauge.java
 * @property {string} label
 * @property {string} text
 * @property {number} of
 * @property {{queue: string, amount: number, muted: boolean}[]} parts
 * @property {boolean} hidden
 */

/** @typedef {{job: string, namespace: string, workload: string, queue: string, amount: string, muted: boolean}} Holder */

/**
 * @template T
 * @typedef {{items: T[], page: number, pages: number, total: number}} Paged Paged.java
 */

/**
 * What a panel says while it has no answer, or when its answer could not be renewed.
 *
 * @param {import("./remote.js").Fetched<unknown>} fetched
 */
export function fetchNote({ data, error }) {
  if (error) return h("p", { key: "error", class: "notice warning" }, data ? `This is out of date: ${error}` : error);
  return !data && emptyNote("Loading");
}

/**
 * A labelled bar. What may be in use without the user's knowing is hatched.
 *
 * @param {Gauge} gauge
 */
export function gaugeBar(gauge) {
  const parts = gauge.parts.map(({ queue, amount, muted }) =>
    ({ amount, colour: muted ? `color-mix(in srgb, ${queueColour(queue)} 40%, var(--card))` : queueColour(queue) }));
  return h("div", { key: gauge.label, class: gauge.hidden ? "use unknown" : "use" },
    h("span", { class: "soft" }, gauge.label), " ", h("span", {}, gauge.text),
    bar(parts, Math.max(gauge.of, parts.reduce((sum, part) => sum + part.amount, 0))));
}

/**
 * A workload's whole name, as a link to the view of its job if it has one.
 *
 * @param {{job: string, namespace: string, workload: string}} holder
 */
export function holderName({ job, namespace, workload }) {
  const name = [h("span", { class: "soft" }, `${namespace}/`), workload.replace(/^vcjob\//, "")];
  return job ? link({ job, pods: "", podsPage: "" }, { class: "holder-name" }, name) : h("span", { class: "holder-name" }, name);
}

/**
 * @param {Holder[]} holders
 */
export function holderList(holders) {
  return h("ul", { class: "holders" }, holders.map((holder) =>
    h("li", { key: `${holder.job} ${holder.namespace} ${holder.workload} ${holder.queue}`, class: holder.muted && "muted" },
      holderName(holder), " ",
      h("span", { class: "soft" }, holder.queue ? queueName(holder.queue) : "no queue", holder.amount && `: ${holder.amount}`))));
}

/**
 * Links to the other pages of a list. At either end they stay in place, so that they keep the focus.
 *
 * @param {string} parameter the one of the URL that has the page's number
 * @param {Paged<unknown>} paged
 * @param {string} nouns
 */
export function pageLinks(parameter, { page, pages, total }, nouns) {
  /**
   * @param {string} label
   * @param {number} target
   */
  const to = (label, target) =>
    link({ [parameter]: target > 1 ? String(target) : "" }, { key: label, "aria-disabled": target === page && "true" }, label);
  return pages > 1 && h("nav", { key: "pages", class: "pager page-links", "aria-label": `Pages of ${nouns}` },
    to("First", 1), to("Previous", Math.max(1, page - 1)), to("Next", Math.min(pages, page + 1)), to("Last", pages),
    h("span", { class: "soft" }, `Page ${page} of ${pages}, ${total} ${nouns}`));
}
