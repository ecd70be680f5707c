// The queue tree, with what each queue uses against its share, and the root's use against the cluster's capacity.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { subtree } from "./filters.js";
import { paged } from "./paging.js";
import { link } from "./url-state.js";
import { bar, emptyNote, panel, queueName, table } from "./widgets.js";

/** @import {Gauge, Queue, State, View} from "./types.js" */

const COLUMNS = [
  { title: "Queue" },
  { title: "Weight", class: "number" },
  { title: "Running", class: "number" },
  { title: "Waiting", class: "number" },
  { title: "CPU", class: "gauge" },
  { title: "Memory", class: "gauge" },
  { title: "GPUs", class: "gauge" },
];

/** @param {View} view */
export function queuesPanel({ state, params }) {
  const chosen = params.queue ? subtree(state.queues, params.queue).add("root") : null;
  const queues = state.queues.filter((queue) => !chosen || chosen.has(queue.name));
  const { rows, pager } = paged("queues", queues, 20);
  const withDevices = queues.some((queue) => queue.devices.length);
  return panel({ id: "queues", title: "Queues", hint: state.shares ? "used/share; the mark on a bar is the share" : "used" },
    rows.length
      ? table(withDevices ? [...COLUMNS, { title: "Devices", class: "gauge" }] : COLUMNS, rows.map((queue) => ({
        key: queue.name,
        cells: [
          nameCell(queue, params.queue),
          queue.weight,
          queue.running,
          queue.waiting,
          ...queue.gauges.map((gauge) => shareCell(state, queue, gauge)),
          ...(withDevices ? [deviceCell(state, queue)] : []),
        ],
      })))
      : emptyNote(state.visible.queues ? "No queues to show." : "Queues are hidden from you."),
    pager);
}

/**
 * @param {Queue} queue
 * @param {string | undefined} chosen
 */
function nameCell(queue, chosen) {
  return h("span", { style: { "margin-left": `${Math.min(queue.depth, 6) * 14}px` } },
    link({ queue: queue.name === chosen ? "" : queue.name }, {}, queueName(queue.name)),
    queue.state && queue.state !== "Open" && [" ", h("span", { class: "badge" }, queue.state)]);
}

/**
 * @param {State} state
 * @param {Queue} queue
 */
function deviceCell(state, queue) {
  return queue.devices.map((gauge) =>
    h("div", { key: gauge.resource }, h("div", { class: "soft" }, gauge.resource), shareCell(state, queue, gauge)));
}

/**
 * @param {State} state
 * @param {Queue} queue
 * @param {Gauge} gauge
 */
function shareCell(state, queue, gauge) {
  if (!gauge.used && !gauge.of) return h("span", { class: "soft" }, "-");
  if (!state.shares) return gauge.text.split("/")[0];
  return [gauge.text, bar([{ colour: queueColour(queue.name), amount: gauge.used }], Math.max(gauge.used, gauge.of), gauge.of)];
}
