// Each node's CPU, memory and GPUs, coloured by the queues that use them.

import { queueColour } from "./colours.js";
import { h } from "./dom.js";
import { paged } from "./paging.js";
import { bar, panel } from "./widgets.js";

/** @param {import("./types.js").View} view */
export function nodesPanel({ state }) {
  return panel({ id: "nodes", title: "Nodes", hint: "CPU, memory and GPUs, coloured by queue" }, state.pools.map((pool) => {
    const name = [pool.pool, pool.arch, pool.gpuKinds].filter(Boolean).join(" · ");
    const { rows, pager } = paged(`nodes ${name}`, pool.nodes, 60);
    return h("div", { key: name }, h("h3", {}, name), h("div", { class: "tiles" }, rows.map(tile)), pager);
  }));
}

/** @param {any} node */
function tile(node) {
  const tenants = Object.entries(node.tenants);
  return h("div", { key: node.name, class: "tile" }, node.name, !node.inService && " (out of service)",
    node.gauges.map((/** @type {import("./types.js").Gauge} */ gauge, /** @type {number} */ index) =>
      gauge.of > 0 && bar(tenants.map(([queue, use]) => ({ colour: queueColour(queue), amount: use[index] })), gauge.of)));
}
