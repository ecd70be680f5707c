// The queue tree, with what each queue uses against its share, and the root's use against the cluster's capacity.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { subtree } from "./filters.js";
import { counted } from "./format.js";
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

/** @param {Queue} queue */
const isRoot = (queue) => queue.name === "root";

/** @param {View} view */
export function queuesPanel({ state, params }) {
  const chosen = params.queue ? subtree(state.queues, params.queue).add("root") : null;
  const queues = state.queues.filter((queue) => !chosen || chosen.has(queue.name));
  const { rows, pager } = paged("queues", queues, 20);
  const withDevices = queues.some((queue) => queue.devices.length);
  const hint = rows.length > 0 && [
    state.shares ? "used/share; the mark on a bar is the share" : "used",
    (params.namespace || params.user) && "; counts all namespaces and users",
  ];
  return panel({ id: "queues", title: "Queues", hint },
    rows.length
      ? table(withDevices ? [...COLUMNS, { title: "Devices", class: "gauge" }] : COLUMNS, rows.map((queue) => ({
        key: queue.name,
        class: isRoot(queue) ? "total" : "",
        cells: [
          nameCell(state, queue, params.queue),
          isRoot(queue) ? "" : queue.weight,
          queue.running,
          queue.waiting,
          ...queue.gauges.map((gauge) => gaugeCell(state, queue, gauge)),
          ...(withDevices ? [deviceCell(state, queue)] : []),
        ],
      })))
      : emptyNote(state.visible.queues ? "No queues to show." : "Queues are hidden from you."),
    pager);
}

/**
 * @param {State} state
 * @param {Queue} queue
 * @param {string | undefined} chosen
 */
function nameCell({ capacity, visible }, queue, chosen) {
  return h("div", { style: { "padding-left": `${Math.min(queue.depth, 6) * 14}px` } },
    link({ queue: queue.name === chosen ? "" : queue.name }, {}, queueName(queue.name)),
    queue.state && queue.state !== "Open" && [" ", h("span", { class: "badge" }, queue.state)],
    queue.overShare.length > 0 && [" ", h("span", { class: "badge warning" }, "over share")],
    isRoot(queue) && capacity.nodes > 0 && h("span", { class: "soft" },
      ` capacity of ${counted(capacity.nodes, "node")}`,
      capacity.outOfService > 0 && `, ${capacity.outOfService} out of service`,
      visible.nodeUsage !== "exact" && "; pods outside queues are hidden"));
}

/**
 * @param {State} state
 * @param {Queue} queue
 */
function deviceCell(state, queue) {
  return queue.devices.map((gauge) =>
    h("div", { key: gauge.resource }, h("div", { class: "soft" }, gauge.resource), gaugeCell(state, queue, gauge)));
}

/**
 * @param {State} state
 * @param {Queue} queue
 * @param {Gauge} gauge
 */
function gaugeCell(state, queue, gauge) {
  if (isRoot(queue)) return capacityCell(state, gauge);
  if (!gauge.used && !gauge.of) return nothing();
  const isOver = queue.overShare.includes(gauge.resource);
  // The share is hidden from the user, or the queue's spec.deserved leaves this resource out.
  if (!gauge.of && !isOver) return usedText(gauge);
  return h("div", { class: "share" },
    isOver ? h("strong", { class: "warning" }, gauge.text) : gauge.text,
    bar([{ colour: queueColour(queue.name), amount: gauge.used }], Math.max(gauge.used, gauge.of), gauge.of));
}

const nothing = () => h("span", { class: "soft nothing" }, "-");

/** @param {Gauge} gauge */
const usedText = (gauge) => gauge.text.split("/")[0];

/**
 * What all pods use of the nodes, divided among the top-level queues and the pods that are in no queue.
 *
 * @param {State} state
 * @param {Gauge} ofQueues what the root queue uses
 */
function capacityCell(state, ofQueues) {
  /** @param {Gauge[]} gauges */
  const sameResource = (gauges) => gauges.find((gauge) => gauge.resource === ofQueues.resource);
  const ofNodes = sameResource(state.capacity.gauges);
  if (!ofNodes?.of) return ofQueues.used ? usedText(ofQueues) : nothing();
  // A user who may not list the pods or their claims still learns from the queues' statuses what they use.
  const inUse = ofNodes.used > ofQueues.used ? ofNodes : ofQueues;
  const parts = state.queues.filter((queue) => queue.depth === 1).map((queue) =>
    ({ colour: queueColour(queue.name), amount: sameResource([...queue.gauges, ...queue.devices])?.used ?? 0 }));
  const rest = inUse.used - parts.reduce((sum, part) => sum + part.amount, 0);
  return h("div", { class: "share" },
    `${usedText(inUse)}/${ofNodes.text.split("/")[1]}`,
    bar([...parts, { colour: queueColour(""), amount: rest }], Math.max(inUse.used, ofNodes.of)));
}
