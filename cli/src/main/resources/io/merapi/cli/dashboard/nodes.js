// The groups of nodes, and each node with the workloads that hold it.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { redraw } from "./redraw.js";
import { remote } from "./remote.js";
import { navigate } from "./url-state.js";
import { fetchNote, gaugeBar, holderList, pageLinks } from "./view-parts.js";
import { emptyNote, panel, queueName, swatch } from "./widgets.js";

/** @import {View} from "./types.js" */
/** @import {Gauge, Holder, Paged} from "./view-parts.js" */

/**
 * @typedef {{kind: string, form: string, size: string, gauges: Gauge[]}} Devices
 * @typedef {{name: string, nodes: number, inService: number, gauges: Gauge[], queues: Holder[], moreQueues: number, devices: Devices[]}} Group
 * @typedef {{name: string, group: string, inService: boolean, reservations: string[], gauges: Gauge[], holders: Holder[]}} NodeCard
 * @typedef {{node: string, description: string, memory: Gauge, free: string, pods: string, holders: Holder[]}} SharedGpu
 * @typedef {{groups: Group[], nodes: Paged<NodeCard>, sharedGpus: Paged<SharedGpu>}} NodePanels NodePanels.java
 */

const HOLDERS_AT_FIRST = 4;

/** @type {ReturnType<typeof remote<NodePanels>>} */
const route = remote("nodes");

/** The nodes whose holders are all shown. */
const expanded = new Set();

/** @param {View} view */
export function fetchNodes({ params: { namespace, queue, user, node, nodesPage, gpusPage } }) {
  return route({ namespace, queue, user, node, nodesPage, gpusPage });
}

/** @param {View} view */
export const isFiltered = ({ params }) => Boolean(params.namespace || params.queue || params.user);

/** @param {Group} group */
export const groupName = (group) => group.name || "Nodes without a group";

/** @param {View} view */
export function nodesPanel(view) {
  const heading = { id: "nodes", title: "Nodes" };
  if (!view.state.visible.nodes) return panel(heading, emptyNote("Nodes are hidden from you."));
  const fetched = fetchNodes(view);
  const { data } = fetched;
  const cards = Map.groupBy(data?.nodes.items ?? [], (node) => node.group);
  const hint = isFiltered(view) ? "each group's total, and the nodes with pods that match the filters" : "requested/allocatable, and by whom";
  return panel({ ...heading, hint, controls: nodeSearch(view) },
    fetchNote(fetched),
    hiddenNote(view),
    data && [
      !data.nodes.total && emptyNote(whyNoNodes(view, data)),
      pageLinks("nodesPage", data.nodes, "nodes"),
      h("div", { class: "node-groups" }, data.groups.map((group) => groupSection(group, cards.get(group.name) ?? []))),
    ]);
}

/** @param {View} view */
function nodeSearch({ params }) {
  /** @param {Event} event */
  const oninput = (event) =>
    navigate({ node: /** @type {HTMLInputElement} */ (event.target).value, nodesPage: "", gpusPage: "" }, { replace: true });
  return h("input", { name: "node", type: "search", placeholder: "Find a node or group", "aria-label": "Find a node or group", value: params.node ?? "", oninput });
}

/** @param {View} view */
function hiddenNote({ state: { visible } }) {
  return visible.nodeUsage !== "exact" && h("p", { key: "hidden", class: "notice warning" },
    "Some pods are hidden from you. Only those that you may list are shown, and the hatched part of a bar may be in use.");
}

/**
 * @param {View} view
 * @param {NodePanels} data
 */
function whyNoNodes(view, data) {
  if (!data.groups.length) return "The cluster has no nodes.";
  if (!isFiltered(view)) return "No node or group has that in its name.";
  return `No ${view.params.node ? "such " : ""}node has a pod that ${view.state.visible.nodeUsage === "exact" ? "" : "you may list and that "}matches the filters.`;
}

/**
 * The totals of a group of one node are left out if its card says the same. Such groups then share a row.
 *
 * @param {Group} group
 * @param {NodeCard[]} nodes those of the present page
 */
function groupSection(group, nodes) {
  const single = group.nodes === 1 && nodes.length === 1;
  const outOfService = group.nodes - group.inService;
  return h("div", { key: group.name, class: single ? "node-group single" : "node-group" },
    h("div", { class: "group-total" },
      h("h3", {}, groupName(group), " ",
        h("span", { class: "soft" }, counted(group.nodes, "node"), outOfService > 0 && `, ${outOfService} out of service`)),
      !single && group.gauges.map(gaugeBar)),
    !single && group.queues.length > 0 && h("ul", { class: "group-queues" },
      group.queues.map(({ queue, amount }) =>
        h("li", { key: queue }, queue ? queueName(queue) : [swatch(queueColour("")), "no queue"], " ", h("span", { class: "soft" }, amount))),
      group.moreQueues > 0 && h("li", { key: " more", class: "soft" }, `and ${counted(group.moreQueues, "more queue")}`)),
    nodes.length > 0 && h("div", { class: "node-cards" }, nodes.map(card)));
}

/** @param {NodeCard} node */
function card(node) {
  const showsAll = expanded.has(node.name);
  const toggle = () => {
    if (!expanded.delete(node.name)) expanded.add(node.name);
    redraw();
  };
  return h("div", { key: node.name, class: "node-card" },
    h("p", {}, h("strong", {}, node.name),
      !node.inService && [" ", h("span", { class: "badge failed" }, "out of service")],
      node.reservations.map((name) => [" ", h("span", { class: "badge warning" }, `reserved: ${name}`)])),
    h("div", { class: "uses" }, node.gauges.map(gaugeBar)),
    holderList(showsAll ? node.holders : node.holders.slice(0, HOLDERS_AT_FIRST)),
    node.holders.length > HOLDERS_AT_FIRST && h("button", { type: "button", "aria-expanded": String(showsAll), onclick: toggle },
      showsAll ? "Show fewer" : `Show ${node.holders.length - HOLDERS_AT_FIRST} more`));
}
